"""The three laws, for one address.

1. An address that the binary accepts is never changed into one that could name another object.
2. An invalid one is rewritten only when it has exactly one reading, in the configuration and the real state.
3. No rewrite selects more than was typed, and none drops a target.
"""

from typing import TYPE_CHECKING

from tfwrap.addresses.inventory import Inventory
from tfwrap.addresses.readings import Reading, lacks_only_quotes, readings, split_list, with_quotes
from tfwrap.addresses.ruling import Action, Role, Ruling, stop
from tfwrap.facts.state import Obstacle
from tfwrap.objects.address import MAX_LENGTH, Address, Dialect, is_within, parse, spell, without_keys
from tfwrap.objects.instances import Level, Match, Presence, look_up
from tfwrap.objects.moves import declaration

if TYPE_CHECKING:
    from tfwrap.addresses.refusals import Refusals


class AddressJudge:
    def __init__(self, inventory: Inventory, dialect: Dialect) -> None:
        self.inventory = inventory
        self.dialect = dialect

    def judge(self, text: str, role: Role) -> Ruling:
        typed = parse(text, self.dialect)
        if typed:
            return self._valid(text, typed, role)
        if role.several and len(split_list(text)) > 1:
            return self._list(text, role)
        return self._item(text, role)

    def may_be_pattern(self, text: str) -> bool:
        return "*" in text and parse(text, self.dialect) is None

    def refusals(self, role: Role) -> "Refusals":
        from tfwrap.addresses.refusals import Refusals

        return Refusals(self.inventory, self.dialect, role)

    def _item(self, text: str, role: Role) -> Ruling:
        """Judge a single address or pattern."""
        typed = parse(text, self.dialect)
        if typed:
            return self._valid(text, typed, role)
        if len(text) > MAX_LENGTH:
            return stop(f"{text[:60]}... is not a valid address", invalid=True)
        if "*" in text:
            from tfwrap.addresses.selecting import judge_pattern

            if self.dialect.legacy and role.from_state and role.several:
                return stop("in 0.11, `state` matches a name in every module, so it takes no pattern", invalid=False)
            ruling = judge_pattern(text, role, self.inventory, self.refusals(role))
            if ruling:
                return self._spelt_out(ruling) if role.from_state else ruling
        ruling = self._invalid(text, role)
        if self.dialect.legacy and ruling.action is Action.STOP and not ruling.addresses:
            return ruling._replace(action=Action.WARN)  # 0.11's grammar is looser than ours
        return ruling

    def _spelt_out(self, ruling: Ruling) -> Ruling:
        """Name each object, for a release whose `state` commands may not find it by its module."""
        if ruling.action is not Action.EXPAND or self.dialect.state_takes_calls:
            return ruling
        selected = set(ruling.addresses)
        objects = [address for address in self.inventory.addresses if is_within(address, selected)]
        return ruling._replace(addresses=tuple(objects))

    def _valid(self, text: str, typed: Address, role: Role) -> Ruling:
        kept = Ruling(Action.KEEP, (typed,))
        if len(text) > MAX_LENGTH or self._is_settled(typed, role):
            return kept  # and the state, which may be large or far away, was not read
        match = look_up(typed, self._root(role), self.dialect)
        if not match.names_nothing:
            return self._checked(kept, text, role)
        failure = None if role.from_configuration else self.inventory.state_failure
        if failure and failure.obstacle is Obstacle.PIPE:
            return kept
        found = readings(text, self.inventory.everything)
        if match.presence is Presence.EMPTY:
            ruling = self.refusals(role).no_instance(text, match)
        elif self._can_name_nothing(typed) and _is_one_reading(found):
            return self._checked(Ruling(Action.REWRITE, (found[0].address,)), text, role)
        else:
            ruling = self.refusals(role).missing(text, typed, found)
        if failure:
            problem = f"{ruling.problem}, and {failure}"
            return ruling._replace(action=Action.WARN, addresses=(typed,), problem=problem)
        return ruling

    def _is_settled(self, typed: Address, role: Role) -> bool:
        """Whether the configuration alone shows that the address may stand."""
        match = look_up(typed, self.inventory.configured, self.dialect)
        if match.presence is Presence.FOUND and self._fits(typed, match, role):
            return True
        if self.dialect.legacy and role.from_state and not role.instance:
            return True  # in 0.11, `state` matches a resource in any module
        if not role.excludes:
            return False
        # What has no instance here may have one in another workspace, and what depends on it is still left out.
        if match.presence in (Presence.EMPTY, Presence.HOLLOW):
            return True
        # A plan leaves out what has no keys at all in every instance of its modules. `destroy` would spare none.
        has_no_keys = typed == without_keys(typed)
        return has_no_keys and not role.destroys and declaration(self.inventory.config.root, typed) is not None

    def _can_name_nothing(self, typed: Address) -> bool:
        """True if no resource here can ever have this address, as with `gateway.proxy`."""
        if typed[-1].kind == "module" or self.inventory.state_failure is not None:
            return False
        return not self.inventory.may_be_resource_type(typed[-1].name)

    def _invalid(self, text: str, role: Role) -> Ruling:
        certain = self.certain_repair(text)
        if certain and self._is_settled(certain, role):
            return Ruling(Action.REWRITE, (certain,))
        found = readings(text, self.inventory.everything)
        if len(found) > 1:
            return self.refusals(role).ambiguous(text, (reading.address for reading in found), invalid=True)
        if not _is_one_reading(found):
            return self.refusals(role).invalid(text, found)
        address = found[0].address
        failure = self.inventory.state_failure
        if failure and address != certain:
            problem = f"{text} is not a valid address, and it is not repaired because {failure}"
            ruling = stop(problem, invalid=True)._replace(lacks_state=True)
            return self.refusals(role).offering(ruling, [address])
        return self._checked(Ruling(Action.REWRITE, (address,)), text, role)

    def certain_repair(self, text: str) -> Address | None:
        """Repair a full address whose strings have lost their quotes. No state could give it another meaning."""
        address = with_quotes(text)
        if address is None or not lacks_only_quotes(text):
            return None
        if readings(text, self.inventory.configured) != [Reading(address, faithful=True)]:
            return None
        return address

    def _list(self, text: str, role: Role) -> Ruling:
        items = split_list(text)
        # An item that an empty variable left out was meant to be spared.
        if not any(items) or (role.excludes and not all(items)):
            return stop(f"{text} has an empty address in it", invalid=True)
        rulings = [self._item(item, role) for item in items if item]
        whole = self._readings_as_one(text)
        refused = [each for each in rulings if each.action is Action.STOP or not each.addresses]
        if whole and refused:
            return self._invalid(text, role)  # a key holds the comma
        if refused:
            return refused[0]._replace(invalid=True)
        addresses = tuple(address for each in rulings for address in each.addresses)
        if whole:
            return self.refusals(role).ambiguous(text, [*whole, *addresses], invalid=True)
        doubts = "; ".join(each.problem for each in rulings if each.problem)
        if all(each.action is not Action.EXPAND for each in rulings):
            return Ruling(Action.REWRITE, addresses, doubts)
        matches = tuple(address for each in rulings for address in each.matches or each.addresses)
        return Ruling(Action.EXPAND, addresses, doubts, matches=matches)

    def _readings_as_one(self, text: str) -> list[Address]:
        """Read a list as one address with commas in a key. The state is used only if an item needed it."""
        if len(text) > MAX_LENGTH:
            return []
        root = self.inventory.everything if self.inventory.has_read_state else self.inventory.configured
        return [reading.address for reading in readings(text, root) if reading.faithful]

    def _root(self, role: Role) -> Level:
        return self.inventory.configured if role.from_configuration else self.inventory.everything

    def _fits(self, address: Address, match: Match, role: Role) -> bool:
        if not role.instance:
            return True
        if address[-1].kind == "module":
            return False
        entry = match.entry
        if address[-1].key is not None or entry is None:
            return True
        if self.dialect.legacy and list(entry.keys) in ([], [0]):
            return True
        if role.from_state:
            return None in entry.keys or entry.may_have(None)
        return not entry.repetition and (None in entry.keys or entry.may_have(None))

    def _checked(self, ruling: Ruling, text: str, role: Role) -> Ruling:
        """Judge an address that is declared or stored, or may be."""
        address = ruling.addresses[0]
        if self._is_settled(address, role):
            return ruling
        match = look_up(address, self._root(role), self.dialect)
        is_rewrite = ruling.action is Action.REWRITE
        if match.presence is Presence.EMPTY:
            refusal = self.refusals(role).no_instance(spell(address), match)
            return refusal._replace(invalid=parse(text, self.dialect) is None)
        if match.presence is Presence.MISSING:
            return self.refusals(role).missing(spell(address), address, [])
        if not self._fits(address, match, role):
            refusal = self.refusals(role).not_one_instance(text, address, match)
            # The state may still hold it as one instance, from before it had count or for_each.
            may_be_stored = role.from_state and address[-1].kind != "module" and self.inventory.state_failure
            if may_be_stored and not is_rewrite:
                return refusal._replace(action=Action.WARN)
            return refusal
        if match.presence is Presence.FOUND:
            return ruling
        if role.excludes and role.destroys and self.inventory.state_failure is None:
            # Whatever the keys turn out to be, it spares nothing, and what was meant would be destroyed.
            return self.refusals(role).not_stored(spell(address), address)
        return ruling._replace(action=Action.REWRITE if is_rewrite else Action.WARN, problem=_doubt(address, match))


def _is_one_reading(found: list[Reading]) -> bool:
    return len(found) == 1 and found[0].faithful


def _doubt(address: Address, match: Match) -> str:
    if match.presence is Presence.HOLLOW:
        return f"{spell(address)} has no resource instance in it, so it selects nothing"
    if match.entry is None:
        return f"cannot tell whether {spell(address)} exists: its module is not installed, or could not be read"
    return f"cannot tell whether {spell(address)} exists: its keys depend on values"
