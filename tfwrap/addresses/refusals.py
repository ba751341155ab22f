"""Why an address cannot be used, and what to offer in its place."""

from collections.abc import Iterable

from tfwrap.addresses import suggest
from tfwrap.addresses.inventory import Inventory
from tfwrap.addresses.readings import Reading, with_quotes
from tfwrap.addresses.ruling import Role, Ruling, stop
from tfwrap.objects.address import Address, Dialect, spell, with_key
from tfwrap.objects.instances import Match, Presence, look_up
from tfwrap.objects.moves import route


class Refusals:
    def __init__(self, inventory: Inventory, dialect: Dialect, role: Role) -> None:
        self._inventory = inventory
        self._dialect = dialect
        self._role = role

    def offering(self, ruling: Ruling, candidates: Iterable[Address]) -> Ruling:
        usable = suggest.usable(candidates, self._role, self._inventory, self._dialect)
        if not self._role.from_configuration:
            return ruling._replace(suggestions=tuple(usable))
        managed = set(self._inventory.addresses)
        free = [address for address in usable if address not in managed]
        if usable and not free:
            return ruling._replace(problem=f"{ruling.problem}, and {spell(usable[0])} is in the state already")
        return ruling._replace(suggestions=tuple(free))

    def ambiguous(self, text: str, candidates: Iterable[Address], *, invalid: bool) -> Ruling:
        ruling = stop(f"{text} can be read in more than one way", invalid=invalid)
        return self.offering(ruling._replace(advice="write one of:"), candidates)

    def not_one_instance(self, text: str, address: Address, match: Match) -> Ruling:
        is_module = address[-1].kind == "module"
        what = "a resource with keys"
        if is_module:
            what = "a module"
        elif match.entry and match.entry.repetition:
            what = f"a resource with {match.entry.repetition}"
        fails = is_module or self._role.from_state or self._role.from_configuration
        ruling = stop(f"{text} is {what}, and this takes one resource instance", invalid=fails)
        return self.offering(ruling._replace(addresses=(address,), advice="for each instance:"), [address])

    def no_instance(self, text: str, match: Match) -> Ruling:
        reason = "it is not enabled"
        if match.entry and match.entry.repetition:
            reason = "its count is 0" if match.entry.repetition == "count" else "its for_each is empty"
        problem = f"{text} has no instance: {reason}"
        if not self._role.from_configuration and self._inventory.state_failure is None:
            problem += ", and the state has none"
        return stop(problem, invalid=False)

    def not_stored(self, text: str, address: Address) -> Ruling:
        ruling = stop(f"{text} is not in the state, so it would spare nothing", invalid=False)
        in_state = look_up(address, self._inventory.stored, self._dialect)
        return self.offering(ruling, suggest.with_other_keys(address, in_state))

    def missing(self, text: str, typed: Address, found: list[Reading]) -> Ruling:
        """Refuse a valid address that names nothing."""
        *_, moved = route(self._inventory.config.root, typed).values() or [typed]
        if moved != typed:
            ruling = self.offering(stop(f"{text} has moved, and nothing is left there", invalid=False), [moved])
            if ruling.suggestions and self._inventory.state_failure is None:
                return ruling._replace(advice="it is now:")
        problem = f"{text} is not in the configuration"
        if not self._role.from_configuration and self._inventory.state_failure is None:
            problem += " or the state"
        return self._with_guesses(stop(problem, invalid=self._role.from_configuration), text, typed, found)

    def invalid(self, text: str, found: list[Reading]) -> Ruling:
        problem = f"{text} is not a valid address"
        if not text.strip():
            problem = "the address is empty"
        elif "*" in text and self._role.several:
            problem += " or pattern"
        shape = with_quotes(text)
        ruling = self._with_guesses(stop(problem, invalid=True), text, shape, found)
        if shape is None or shape in ruling.suggestions or self._role.from_configuration:
            return ruling
        if self._inventory.state_failure is not None and not (self._role.instance and shape[-1].kind == "module"):
            # It may well exist, for all we know.
            return ruling._replace(advice="did you mean:", suggestions=(shape, *ruling.suggestions[:2]))
        return ruling

    def _with_guesses(self, ruling: Ruling, text: str, shape: Address | None, found: list[Reading]) -> Ruling:
        offer = self.offering(ruling, (reading.address for reading in found))
        if offer.suggestions:
            return offer
        root = suggest.searched_by(self._role, self._inventory)
        if shape:
            match = look_up(shape, root, self._dialect)
            if match.presence is Presence.MISSING and match.entry:
                whole = spell(with_key(shape[: match.depth + 1], None))
                offer = self.offering(ruling, suggest.with_other_keys(shape, match))
                if offer.suggestions and None not in match.entry.keys:
                    return offer._replace(advice=f"{whole} has these instances:")
                if offer.suggestions:
                    return offer
                if match.entry.configured is None and shape[match.depth].key is None:
                    needs_key = f"{whole} has {match.entry.repetition}, so it needs a key"
                    ruling = ruling._replace(problem=f"{ruling.problem}: {needs_key}")
        return self.offering(ruling, suggest.similar(text, root, shape, self._dialect))
