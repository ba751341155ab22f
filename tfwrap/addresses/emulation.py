"""The flags that stand in for -exclude, and what is said about them."""

from typing import NamedTuple

from tfwrap.addresses.dependencies import Unsure
from tfwrap.addresses.exclusion import targets_for
from tfwrap.addresses.expansion import TooMany
from tfwrap.addresses.inventory import Inventory
from tfwrap.addresses.wording import listing
from tfwrap.base.errors import TfwrapError
from tfwrap.base.messages import Message
from tfwrap.base.text import counted
from tfwrap.base.versions import Version
from tfwrap.facts.invocation import Invocation
from tfwrap.objects.address import Address, spell

_MAX_NAMED = 3


class Substitute(NamedTuple):
    flags: list[str]  # none if -exclude has to stay as typed
    messages: list[Message]


class Emulation:
    def __init__(self, inventory: Inventory, invocation: Invocation, version: Version) -> None:
        self._inventory = inventory
        self._refreshes = not invocation.disabled("refresh")
        self.lacking = f"{inventory.config.tool.title} {version} has no -exclude"

    def unsure(self, reason: TfwrapError) -> Message:
        problem = f"{self.lacking}, and tfwrap cannot be sure what it would select: {reason}"
        return Message("error", problem, only_fails=True)

    def flags_for(self, excludes: list[Address], *, destroys: bool) -> Substitute:
        try:
            targets, also_left_out = targets_for(
                self._inventory, excludes, destroys=destroys, refreshes=self._refreshes
            )
        except (Unsure, TooMany) as reason:
            return Substitute([], [self.unsure(reason)])
        if not targets:
            problem = "-exclude leaves nothing to do, and with no target the command would select everything"
            return Substitute([], [Message("error", problem, only_fails=True)])
        excluded = counted(len(excludes), "address", "addresses")
        if len(excludes) <= _MAX_NAMED:
            excluded = ", ".join(map(spell, excludes))
        heading = f"{self.lacking}; to leave out {excluded}, it is given {counted(len(targets), 'target')}"
        messages = [listing(heading, targets, "-target=")]
        if also_left_out:
            why = "what is excluded depends on them" if destroys else "they depend on what is excluded"
            messages.append(listing(f"these are left out too, as {why}", also_left_out))
        return Substitute([f"-target={spell(target)}" for target in targets], messages)
