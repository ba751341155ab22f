"""What the user may have meant, when there is no one reading."""

import re
from difflib import SequenceMatcher
from itertools import islice
from typing import TypeVar

from tfwrap.addresses.grammar import Address, Dialect, Step, spell
from tfwrap.addresses.inventory import Entry, Level
from tfwrap.addresses.readings import MAX_LISTED, Match, look_up

Choice = TypeVar("Choice")
_MAX_GUESSES = 3
_MAX_COMPARED = 20_000
_CLOSE_ENOUGH = 0.72


def _gist(text: str) -> str:
    return re.sub(r"""\bmodule\.|["'\\“”]""", "", text.lower())


def with_other_keys(address: Address, match: Match, root: Level, dialect: Dialect) -> list[Address]:
    """The address with each key that the step it went missing at does have, the likeliest first."""
    step = address[match.depth]
    keys = list(islice(match.entry.keys if match.entry else (), _MAX_COMPARED))
    if isinstance(step.key, str):
        keys = [key for _, key in _ranked(step.key.lower(), [(str(key).lower(), key) for key in keys], 0)]
    before, after = address[: match.depth], address[match.depth + 1 :]
    choices = [(*before, step._replace(key=key), *after) for key in keys]
    return [choice for choice in choices[: MAX_LISTED + 1] if look_up(choice, root, dialect).status != "missing"]


def similar(text: str, root: Level, near: tuple[Address, Level] | None = None) -> list[Address]:
    """`near` is how far the address was right, which a large tree is searched from too."""
    known = list(islice(root.addresses(), _MAX_COMPARED))
    if near and near[0]:
        known += [(*near[0], *rest) for rest in islice(near[1].addresses(), _MAX_COMPARED)]
    wanted = _gist(text)
    keyed = re.search(r"\]$|\.\d+$", text)
    gists = [(_gist(spell(each)), each) for each in dict.fromkeys(known) if keyed or each[-1].key is None]
    # One that only lacks the modules it is in, or `data.`, is as good as a slip of one letter.
    ranked = [(0.95, address) for gist, address in gists if wanted and gist.endswith(f".{wanted}")]
    ranked = sorted(ranked + _ranked(wanted, gists, _CLOSE_ENOUGH), key=lambda pair: -pair[0])
    return list(dict.fromkeys(address for score, address in ranked if score >= ranked[0][0] - 0.08))[:_MAX_GUESSES]


def _ranked(wanted: str, choices: list[tuple[str, Choice]], least: float) -> list[tuple[float, Choice]]:
    """Only those with the most letter pairs in common get the slow comparison."""
    pairs = set(zip(wanted, wanted[1:], strict=False))
    if len(choices) > 200:
        choices = sorted(choices, key=lambda c: len(pairs ^ set(zip(c[0], c[0][1:], strict=False))))[:200]
    matcher = SequenceMatcher(b=wanted[:300], autojunk=False)
    scored = []
    for text, choice in choices:
        matcher.set_seq1(text[:300])
        if (score := matcher.ratio()) >= least:
            scored.append((score, choice))
    return sorted(scored, key=lambda pair: -pair[0])


def instances(address: Address, entry: Entry) -> list[Address]:
    """The resource instances at or beneath an address."""
    keys = list(entry.keys) if address[-1].key is None else [address[-1].key]
    own = [(*address[:-1], Step(entry.kind, entry.name, key)) for key in keys]
    if entry.kind != "module":
        return own
    found = []
    for prefix in own[: MAX_LISTED + 1]:
        level = entry.inside(prefix[-1].key)
        for rest in islice(level.addresses(), _MAX_COMPARED):
            inner = look_up(rest, level, Dialect()).entry
            if inner and inner.kind == "resource" and rest[-1].key in inner.keys:
                found.append((*prefix, *rest))
    return found
