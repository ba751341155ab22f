"""A command with its addresses repaired, its patterns expanded, and its -exclude turned into targets.

A flag or an operand that cannot be used is left as typed. So if the command runs all the same, the binary itself
refuses a pattern or -exclude, and nothing is ever dropped.
"""

import shlex
from enum import Enum, auto
from typing import NamedTuple

from tfwrap.addresses.address_arguments import Slot, TypedAddress, find_slots, has_flag
from tfwrap.addresses.judge import AddressJudge
from tfwrap.addresses.ruling import Action, Ruling
from tfwrap.addresses.wording import Wording, listing
from tfwrap.base.messages import Message
from tfwrap.base.text import counted
from tfwrap.base.versions import Version
from tfwrap.facts.invocation import Invocation, Word
from tfwrap.objects.address import Address, parse, spell, with_key
from tfwrap.objects.instances import look_up

_FIRST_WITH_OUR_GRAPH = (1, 1)  # the oldest Terraform whose graph has been compared with OpenTofu's


class Scrutiny(Enum):
    FULL = auto()
    WAIVED = auto()  # repairs are made, but a plain address gets no stop or warning
    NONE = auto()  # only patterns, and flags that this release lacks, are looked at


class Repairs(NamedTuple):
    edits: dict[Word, list[str]]
    messages: list[Message]


def repair(
    judge: AddressJudge, invocation: Invocation, version: Version, scrutiny: Scrutiny, *, has_binary: bool
) -> Repairs:
    if invocation.subcommand == "output":
        return _check_output(invocation, version, scrutiny)
    return _Review(judge, invocation, version, scrutiny, has_binary).run()


class _Review:
    def __init__(
        self, judge: AddressJudge, invocation: Invocation, version: Version, scrutiny: Scrutiny, has_binary: bool
    ):
        self._judge = judge
        self._invocation = invocation
        self._version = version
        self._scrutiny = scrutiny
        self._has_binary = has_binary
        self._tool = judge.inventory.config.tool
        self._wording = Wording(invocation, judge)
        self._repairs = Repairs({}, [])
        self._source: Address | None = None  # of `state mv`

    def run(self) -> Repairs:
        slots = find_slots(self._judge.inventory.world, self._invocation, self._tool, self._version)
        emulated = []
        for slot in slots:
            if slot.role.excludes and not has_flag(self._tool, self._version, "exclude"):
                emulated.append(slot)
            else:
                self._review(slot)
        if emulated and any(slot.flag == "target" for slot in slots):
            self._refuse("-target and -exclude cannot be used together; use only one of them")
        elif emulated:
            self._emulate(emulated)
        return self._repairs

    def _review(self, slot: Slot) -> None:
        may_hold_pattern = any(self._judge.may_be_pattern(written.text) for written in slot.addresses)
        if self._scrutiny is Scrutiny.NONE and not (slot.is_foreign or may_hold_pattern):
            return
        rulings = self._rulings(slot)
        if not rulings:
            return
        is_changed = any(ruling.action in (Action.REWRITE, Action.EXPAND) for ruling in rulings)
        has_other_form = slot.module is not None or self._wording.has_legacy_form
        if not (is_changed or has_other_form or slot.is_foreign or slot.is_untidy):
            return
        if not all(ruling.addresses for ruling in rulings):
            return
        addresses = dict.fromkeys(address for ruling in rulings for address in ruling.addresses)
        words = [word for address in addresses for word in self._wording.words(slot, address)]
        if has_other_form and words == _as_typed(slot) and (self._wording.has_legacy_form or slot.module is None):
            return
        self._replace(slot.words, words)
        if slot.file:
            self._say(Message("", f"reading {slot.file} as {counted(len(words), f'-{slot.flag} flag')}"))
        elif rulings[0].action is not Action.EXPAND:
            self._say(Message("", f"reading {shlex.join(_as_typed(slot))} as {shlex.join(words)}"))

    def _rulings(self, slot: Slot) -> list[Ruling] | None:
        """Return a ruling for each address in an argument, or None if any of them stops the command."""
        if slot.file and not slot.addresses:
            return self._without_addresses(slot)
        rulings = [self._ruling(slot, written) for written in slot.addresses]
        if any(ruling.action is Action.STOP for ruling in rulings):
            return None
        return rulings

    def _without_addresses(self, slot: Slot) -> list[Ruling] | None:
        problem = slot.problem or f"{slot.file} holds no address, which would select everything"
        if slot.is_foreign and (slot.problem or not slot.role.excludes):
            self._refuse(problem)
            return None
        if slot.is_foreign:
            self._replace(slot.words, [])  # as for OpenTofu, nothing is excluded
        if not slot.problem:
            self._say(Message("warning", f"{slot.file} holds no address, so everything is selected"))
        return []

    def _ruling(self, slot: Slot, written: TypedAddress) -> Ruling:
        if slot.is_destination:
            from tfwrap.addresses.destinations import judge_destination

            ruling = judge_destination(self._judge, written.text, self._source)
        else:
            ruling = self._softened(self._judge.judge(written.text, slot.role), written.text)
            self._source = ruling.addresses[0] if ruling.addresses else None
        if slot.is_foreign:
            ruling = ruling._replace(invalid=True)
        if ruling.action is Action.EXPAND:
            heading = f"{written.where}{written.text} matches {counted(len(ruling.matches), 'address', 'addresses')}"
            self._say(listing(heading, ruling.matches))
        elif ruling.action is Action.REWRITE and slot.file:
            meant = ", ".join(map(spell, ruling.addresses))
            self._say(Message("", f"{written.where}reading {written.text} as {meant}"))
        # A waiver cannot hide why a pattern, or a flag that the binary lacks, was left as typed.
        is_ours = ruling.action is Action.STOP and (slot.is_foreign or self._judge.may_be_pattern(written.text))
        if ruling.problem and (self._scrutiny is Scrutiny.FULL or is_ours):
            message = self._wording.problem(slot, ruling, written.where)
            self._say(self._unchecked(message) if ruling.lacks_state else message)
        return ruling

    def _softened(self, ruling: Ruling, text: str) -> Ruling:
        """Lessen a stop for a command that may be meant for what the project does not have."""
        if ruling.action not in (Action.STOP, Action.WARN):
            return ruling
        invocation = self._invocation
        typed = parse(text, self._judge.dialect)
        if typed is None or (ruling.action is Action.STOP and ruling.addresses):  # it is not one instance
            return ruling
        if invocation.enabled("allow-missing") or invocation.enabled("allow-missing-config"):
            return Ruling(Action.KEEP, (typed,))
        if invocation.subcommand == "import":
            # Some releases import to any key of a resource that is configured.
            match = look_up(with_key(typed, None), self._judge.inventory.configured, self._judge.dialect)
            if match.entry and match.depth == len(typed) - 1:
                return ruling._replace(action=Action.WARN)
        return ruling

    def _emulate(self, slots: list[Slot]) -> None:
        from tfwrap.addresses.emulation import Emulation

        emulation = Emulation(self._judge.inventory, self._invocation, self._version)
        if self._version.line < _FIRST_WITH_OUR_GRAPH:
            self._refuse(f"{emulation.lacking}, and tfwrap can stand in for it only from 1.1")
            return
        failure = self._judge.inventory.state_failure
        if failure:
            self._say(self._unchecked(emulation.unsure(failure)))
            return
        by_slot = [self._rulings(slot) for slot in slots]
        excludes: list[Address] = []
        for rulings in by_slot:
            if rulings is None:
                return
            excludes += [address for ruling in rulings for address in ruling.addresses]
        if not excludes:
            return
        flags, messages = emulation.flags_for(excludes, destroys=slots[0].role.destroys)
        self._repairs.messages.extend(messages)
        if flags:
            for slot in slots:
                self._replace(slot.words, [])
            self._replace(slots[0].words, flags)

    def _unchecked(self, message: Message) -> Message:
        """Make it a warning where no binary may run: the remote state is out of reach, by no fault of the command."""
        if self._has_binary:
            return message
        return message._replace(severity="warning", text=f"not checked: {message.text}")

    def _replace(self, words: tuple[Word, ...], new: list[str]) -> None:
        for word in words:
            self._repairs.edits[word] = []
        self._repairs.edits[words[-1]] = new

    def _refuse(self, problem: str) -> None:
        self._say(Message("error", problem, only_fails=True))

    def _say(self, message: Message) -> None:
        self._repairs.messages.append(message)


def _as_typed(slot: Slot) -> list[str]:
    if slot.flag:
        return [f"-{slot.flag}={slot.addresses[0].text}"]
    operand = slot.words[-1].text
    return [f"-module={slot.module}", operand] if slot.module else [operand]


def _check_output(invocation: Invocation, version: Version, scrutiny: Scrutiny) -> Repairs:
    modules = invocation.values("module")
    if not modules or version.line < (0, 12) or scrutiny is not Scrutiny.FULL:
        return Repairs({}, [])
    call = modules[-1].removeprefix("module.").partition(".")[0]
    text = (
        "since 0.12 the state holds only the root module's outputs, so `output -module` is gone. "
        "Export the child's from the root, then run `apply` and `output`:"
    )
    return Repairs({}, [Message("error", text, (f'output "{call}" {{ value = module.{call} }}',), only_fails=True)])
