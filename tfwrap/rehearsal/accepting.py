"""Which differences [[accept]] entries cover, and the entries that would cover some."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tfwrap.base.settings import ACCEPT_TABLE
from tfwrap.facts.acceptances import Acceptance, AcceptedAction
from tfwrap.objects.address import Address, Dialect, parse, without_keys
from tfwrap.objects.address_pattern import ANY_KEY, AddressPattern
from tfwrap.rehearsal.differences import Aspect, Difference
from tfwrap.rehearsal.plans import CREATE, DESTROY, NOTHING, REPLACE, REPLACE_CREATING_FIRST, UPDATE

REASON_TO_FILL_IN = "Say here why this is safe."
_ACTIONS = {
    CREATE: AcceptedAction.CREATE,
    REPLACE: AcceptedAction.REPLACE,
    REPLACE_CREATING_FIRST: AcceptedAction.REPLACE,
    DESTROY: AcceptedAction.DESTROY,
}
_KEEPS_THE_OBJECT = (NOTHING, UPDATE)

Differences = tuple[Difference, ...]


def split_accepted(differences: Iterable[Difference], entries: Sequence[Acceptance]) -> tuple[Differences, Differences]:
    """Return the differences that remain, and those that are accepted. One that is partly accepted is in both."""
    if not entries:
        return tuple(differences), ()
    index = _Index(entries)
    remaining, accepted = [], []
    for difference in differences:
        fitting = index.about(difference.address)
        named = {name for entry in fitting for name in entry.attributes} if _is_in_attributes(difference) else set()
        others = set(difference.attributes) - named
        action = _ACTIONS.get(difference.candidate_action)
        if (named and not others) or (action and any(entry.action is action for entry in fitting)):
            accepted.append(difference)
        elif named.isdisjoint(difference.attributes):
            remaining.append(difference)
        else:
            remaining.append(_only(difference, others))
            accepted.append(_only(difference, named))
    return tuple(remaining), tuple(accepted)


class _Index:
    """Finds the entries for an address without trying each, as thousands may have been pasted."""

    def __init__(self, entries: Iterable[Acceptance]) -> None:
        self._exact: dict[Address, list[Acceptance]] = {}
        self._patterns: dict[Address, list[Acceptance]] = {}
        for entry in entries:
            if entry.address.has_wildcard:
                self._patterns.setdefault(without_keys(entry.address.steps), []).append(entry)
            else:
                self._exact.setdefault(entry.address.steps, []).append(entry)

    def about(self, text: str) -> list[Acceptance]:
        address = parse(text, Dialect()) or ()
        patterns = self._patterns.get(without_keys(address), ())
        return [*self._exact.get(address, ()), *(entry for entry in patterns if entry.address.matches(address))]


def _is_in_attributes(difference: Difference) -> bool:
    """True if its attributes are all that there is to accept: the candidate does nothing graver than the baseline."""
    old, new = difference.current_action, difference.candidate_action
    is_no_graver = new in _KEEPS_THE_OBJECT and old in (*_KEEPS_THE_OBJECT, REPLACE, REPLACE_CREATING_FIRST)
    return bool(difference.attributes) and (old == new or is_no_graver)


def _only(difference: Difference, names: set[str]) -> Difference:
    changes = tuple(change for change in difference.changes if change.path[0] in names)
    only_marks = bool(changes) and all(change.aspect is Aspect.SENSITIVITY for change in changes)
    return difference._replace(
        attributes=tuple(name for name in difference.attributes if name in names),
        changes=changes,
        only_sensitivity=only_marks and difference.current_action == difference.candidate_action,
    )


class _Wanted(NamedTuple):
    """What an entry must say to accept one difference."""

    address: Address
    attributes: tuple[str, ...]
    action: AcceptedAction | None


def _wanted(difference: Difference) -> _Wanted | None:
    address = parse(difference.address, Dialect())
    if address is None:
        return None
    if _is_in_attributes(difference):
        return _Wanted(address, difference.attributes, None)
    action = _ACTIONS.get(difference.candidate_action)
    return _Wanted(address, (), action) if action else None


def can_be_accepted(difference: Difference) -> bool:
    """False for what no entry can say, such as a failing check, an import, or a pending create that is dropped."""
    return _wanted(difference) is not None


def entries_to_paste(differences: Iterable[Difference], move: str, up_to: str) -> str:
    """Return the TOML that accepts these differences, bar those that nothing can. Like instances share an entry."""
    alike: dict[_Wanted, list[Address]] = {}
    for wanted in dict.fromkeys(filter(None, map(_wanted, differences))):
        takes_pattern = wanted.action in (None, AcceptedAction.CREATE)
        shape = tuple(step if step.key is None else step.at(ANY_KEY) for step in wanted.address)
        alike.setdefault(wanted._replace(address=shape) if takes_pattern else wanted, []).append(wanted.address)
    entries = ["\n".join(_lines(wanted, _pattern(addresses), move, up_to)) for wanted, addresses in alike.items()]
    return "\n".join(f"{entry}\n" for entry in entries)


def _pattern(addresses: list[Address]) -> AddressPattern:
    """Return the pattern that has `[*]` only where these addresses have different keys."""
    columns = zip(*addresses, strict=True)
    return AddressPattern(tuple(steps[0] if len(set(steps)) == 1 else steps[0].at(ANY_KEY) for steps in columns))


def _lines(wanted: _Wanted, address: AddressPattern, move: str, up_to: str) -> Iterator[str]:
    yield f"[[{ACCEPT_TABLE}]]"
    yield f"move = {_quoted(move)}"
    yield f"up_to = {_quoted(up_to)}"
    yield f"address = {_quoted(str(address))}"
    if wanted.action:
        yield f"action = {_quoted(wanted.action)}"
    elif not address.is_output:
        yield f"attributes = [{', '.join(map(_quoted, wanted.attributes))}]"
    yield f"reason = {_quoted(REASON_TO_FILL_IN)}"


def _quoted(text: str) -> str:
    """Return a TOML string on one line, in single quotes if that spares escapes."""
    if '"' in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in escaped) + '"'
