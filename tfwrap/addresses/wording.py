"""An address as the words of a command, and as a line that can be pasted into a shell."""

import shlex
from collections.abc import Sequence

from tfwrap.addresses.address_arguments import Slot
from tfwrap.addresses.judge import AddressJudge
from tfwrap.addresses.ruling import Action, Ruling
from tfwrap.base.messages import Message
from tfwrap.facts.invocation import Invocation
from tfwrap.objects.address import Address, spell, with_key
from tfwrap.objects.instances import look_up

MAX_SUGGESTED = 10
MAX_SHOWN = 50  # of the addresses that a pattern or -exclude becomes
_NOT_REPEATED = ("module", "var")  # in a suggested command. A variable's value may be a secret.


class Wording:
    def __init__(self, invocation: Invocation, judge: AddressJudge) -> None:
        self._invocation = invocation
        self._judge = judge
        # 0.11's taint takes `-module=a.b TYPE.NAME.0`.
        self.has_legacy_form = judge.dialect.legacy and invocation.subcommand in ("taint", "untaint")

    def words(self, slot: Slot, address: Address) -> list[str]:
        if slot.flag:
            return [f"-{slot.flag}={spell(address)}"]
        if not self.has_legacy_form:
            return [spell(address)]
        *modules, last = address
        name = spell(with_key((last,), None))
        if not self._is_only_instance(address):
            name += f".{last.key}"
        if not modules:
            return [name]
        return [f"-module={'.'.join(step.name for step in modules)}", name]

    def _is_only_instance(self, address: Address) -> bool:
        if address[-1].key != 0:
            return address[-1].key is None
        entry = look_up(address, self._judge.inventory.everything, self._judge.dialect).entry
        return entry is not None and (None in entry.keys or list(entry.keys) == [0])

    def problem(self, slot: Slot, ruling: Ruling, where: str) -> Message:
        text = where + ruling.problem
        shown = ruling.suggestions[:MAX_SUGGESTED]
        if len(ruling.suggestions) > len(shown):
            text += f"; {ruling.advice.removesuffix(':')} (the first {len(shown)}):"
        elif shown:
            text += f"; {ruling.advice}"
        lines = tuple(self._pasteable(slot, suggestion) for suggestion in shown)
        severity = "error" if ruling.action is Action.STOP else "warning"
        return Message(severity, text, lines, only_fails=ruling.invalid)

    def _pasteable(self, slot: Slot, suggestion: Address | str) -> str:
        text = suggestion if isinstance(suggestion, str) else spell(suggestion)
        if slot.file:
            return text
        if slot.flag:
            return f"-{slot.flag}={shlex.quote(text)}"
        if isinstance(suggestion, str) or not (slot.role.instance and slot.role.from_state):
            return shlex.quote(text)
        invocation = self._invocation
        command = [self._judge.inventory.config.tool.command, *invocation.chdir_words, *invocation.subcommand.split()]
        for flag in invocation.flags:
            if flag.name not in _NOT_REPEATED:
                command += [word.text for word in flag.words if not word.variable]
        return shlex.join([*command, *self.words(slot, suggestion)])


def listing(heading: str, addresses: Sequence[Address], prefix: str = "") -> Message:
    lines = tuple(prefix + shlex.quote(spell(address)) for address in addresses[:MAX_SHOWN])
    if len(addresses) > len(lines):
        heading += f" (the first {len(lines)})"
    return Message("", f"{heading}:", lines)
