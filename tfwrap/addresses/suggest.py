"""What the user may have meant, when there is no one reading. Each suggestion works in the command it is for."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from tfwrap.addresses.inventory import Inventory
from tfwrap.addresses.ruling import Role
from tfwrap.objects.address import Address, Dialect, spell, with_key
from tfwrap.objects.instances import Level, Match, look_up

Choice = TypeVar("Choice")
_MAX_GUESSES = 3
_MAX_OFFERED = 200  # more than are shown, so that some are left after those that would fail are dropped
_MAX_COMPARED = 20_000
_MAX_COMPARED_SLOWLY = 200
_CLOSE_ENOUGH = 0.72
_NEARLY_AS_GOOD = 0.08
_LACKS_ONLY_A_PREFIX = 0.95  # as good as a slip of one letter


class _Scored(NamedTuple, Generic[Choice]):
    score: float
    choice: Choice


def usable(candidates: Iterable[Address], role: Role, inventory: Inventory, dialect: Dialect) -> list[Address]:
    """Return the candidates that the command would take, or their instances where it takes only one."""
    root = searched_by(role, inventory)
    found: list[Address] = []
    for address in candidates:
        match = look_up(address, root, dialect)
        if match.names_nothing:
            continue
        if role.instance:
            found += islice(_instances(address, match, role), _MAX_OFFERED)
        else:
            found.append(address)
    found = list(dict.fromkeys(found))
    if role.untaints:
        tainted = {stored.address for stored in inventory.objects if stored.instance.status == "tainted"}
        return [address for address in found if address in tainted] or found
    return found


def searched_by(role: Role, inventory: Inventory) -> Level:
    if role.from_configuration:
        return inventory.configured
    if role.from_state and inventory.state_failure is None:
        return inventory.stored
    if role.instance:
        return inventory.planned
    return inventory.everything


def _instances(address: Address, match: Match, role: Role) -> Iterator[Address]:
    entry = match.entry
    if entry is None:  # in a module that we cannot read
        if address[-1].kind != "module":
            yield address
        return
    keys = list(entry.keys) if address[-1].key is None else [address[-1].key]
    for key in keys:
        instance = with_key(address, key)
        if entry.kind == "module":
            for found in islice(entry.inside(key).walk(instance), _MAX_COMPARED):
                if found.is_resource_instance and found.entry.kind == "resource":
                    yield found.address
        elif entry.kind == "resource" or role.from_state:
            yield instance


def with_other_keys(address: Address, match: Match) -> list[Address]:
    """The address with each key that the step it went missing at does have, the likeliest first."""
    if match.entry is None:
        return []
    step = address[match.depth]
    keys = list(islice(match.entry.keys, _MAX_COMPARED))
    if isinstance(step.key, str):
        ranked = _ranked(step.key.lower(), [(str(key).lower(), key) for key in keys], least=0)
        keys = [scored.choice for scored in ranked]
    before, after = address[: match.depth], address[match.depth + 1 :]
    return [(*before, step.at(key), *after) for key in keys[:_MAX_OFFERED]]


def similar(text: str, root: Level, shape: Address | None, dialect: Dialect) -> list[Address]:
    """Return addresses like the text. A large tree is also searched from as far as `shape`, its address, is right."""
    known = list(islice(root.walk(), _MAX_COMPARED))
    if shape:
        match = look_up(shape, root, dialect)
        if match.depth:
            known += islice(match.level.walk(shape[: match.depth]), _MAX_COMPARED)
    ends_in_key = re.search(r"\]$|\.\d+$", text) is not None
    misspells_module = re.search(r"\bm(?!odule\.)[a-z]{3,6}\.", text.lower()) is not None
    gists = []
    for address in dict.fromkeys(found.address for found in known):
        if address != shape and (ends_in_key or address[-1].key is None):
            gists.append((_gist(spell(address)), address))
            if misspells_module:
                gists.append((spell(address).lower().replace('"', ""), address))
    wanted = _gist(text)
    ranked = _ranked(wanted, gists, _CLOSE_ENOUGH)
    for gist, address in gists:
        if wanted and gist.endswith(f".{wanted}"):
            ranked.append(_Scored(_LACKS_ONLY_A_PREFIX, address))
    ranked.sort(key=lambda scored: -scored.score)
    best = [scored.choice for scored in ranked if scored.score >= ranked[0].score - _NEARLY_AS_GOOD]
    return list(dict.fromkeys(best))[:_MAX_GUESSES]


def _gist(text: str) -> str:
    return re.sub(r"""\bmodule\.|["'\\“”]""", "", text.lower())


def _ranked(wanted: str, choices: list[tuple[str, Choice]], least: float) -> list[_Scored[Choice]]:
    """Score the choices. Only those with the most letter pairs in common get the slow comparison."""
    wanted_pairs = _letter_pairs(wanted)

    def rough_distance(choice: tuple[str, Choice]) -> int:
        text, _ = choice
        return len(wanted_pairs ^ _letter_pairs(text))

    if len(choices) > _MAX_COMPARED_SLOWLY:
        choices = sorted(choices, key=rough_distance)[:_MAX_COMPARED_SLOWLY]
    matcher = SequenceMatcher(b=wanted[:300], autojunk=False)
    ranked = []
    for text, choice in choices:
        matcher.set_seq1(text[:300])
        score = matcher.ratio()
        if _is_one_slip(wanted, text):  # which in a short name makes the ratio low
            score = max(score, _CLOSE_ENOUGH)
        if score >= least:
            ranked.append(_Scored(score, choice))
    return sorted(ranked, key=lambda scored: -scored.score)


def _is_one_slip(first: str, second: str) -> bool:
    """True if one letter is wrong, or two have changed places."""
    if len(first) != len(second) or len(first) < 3:
        return False
    differences = [pair for pair in zip(first, second, strict=True) if len(set(pair)) > 1]
    return len(differences) == 1 or (len(differences) == 2 and sorted(first) == sorted(second))


def _letter_pairs(text: str) -> set[tuple[str, str]]:
    return set(zip(text, text[1:], strict=False))
