"""Where addresses stand in a command, and the command with them repaired."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfwrap.addresses.grammar import Address, Dialect, dialect_of, spell
from tfwrap.addresses.inventory import state_addresses
from tfwrap.addresses.judge import Judge, Role, Verdict
from tfwrap.addresses.readings import MAX_LISTED, look_up
from tfwrap.base.messages import Message
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.facts.inputs import Inputs
from tfwrap.facts.invocation import Flag, Invocation, Word
from tfwrap.facts.state import local_state_path
from tfwrap.language.evaluate import Evaluator
from tfwrap.language.tree import Configuration

_FLAGS = {"target": Role(several=True), "exclude": Role(several=True), "replace": Role(instance=True, several=True)}
_ONE = Role(instance=True, from_state=True)
_MANY = Role(several=True, from_state=True)
_OPERANDS = {
    "taint": [_ONE],
    "untaint": [_ONE],
    "import": [Role(instance=True)],
    "state show": [_ONE],
    "state mv": [Role(from_state=True), Role(must_exist=False)],
}


class Repairs(NamedTuple):
    edits: dict[Word, list[str]]
    messages: list[Message]


class _Slot(NamedTuple):
    text: str
    role: Role
    word: Word  # that holds the text
    flag: Flag | None = None
    module: Flag | None = None  # 0.11's -module, for taint and untaint


def judge_for(
    world: World, config: Configuration, invocation: Invocation | None = None, version: Version | None = None
) -> Judge:
    """The release matters to how addresses are read, but not to what exists."""
    return Judge(
        Evaluator(config, Inputs(world, config.root.folder.path, invocation), secrets=False),  # keys get printed
        dialect_of(config.tool, version) if version else Dialect(),
        lambda: state_addresses(world, local_state_path(config, invocation, world)),
    )


def repair(world: World, config: Configuration, invocation: Invocation, version: Version) -> Repairs:
    repairs = Repairs({}, [])
    if invocation.subcommand == "output":
        if version.line >= (0, 12) and (names := invocation.values("module")):
            repairs.messages.append(_child_output(names[-1]))
        return repairs
    judge = judge_for(world, config, invocation, version)
    for slot in _slots(invocation):
        verdict = _softened(judge.judge(slot.text, slot.role), slot, invocation, judge)
        if verdict.action != "stop" and verdict.addresses:
            _rewrite(repairs, slot, verdict, invocation, judge)
        if verdict.problem:
            shown = [
                _pasteable(config.tool, slot, each, invocation, judge) for each in verdict.suggestions[:MAX_LISTED]
            ]
            more = ["..."] * (len(verdict.suggestions) > MAX_LISTED)
            text = verdict.problem + (f"; {verdict.advice}" if shown else "")
            severity = "error" if verdict.action == "stop" else "warning"
            repairs.messages.append(Message(severity, text, (*shown, *more), verdict.invalid))
    return repairs


def _slots(invocation: Invocation) -> Iterator[_Slot]:
    if invocation.subcommand in ("plan", "apply", "destroy", "refresh"):
        for flag in invocation.flags:
            if flag.name in _FLAGS and flag.value is not None:
                yield _Slot(flag.value, _FLAGS[flag.name], flag.words[-1], flag)
        return
    words = invocation.operands
    roles = [_MANY] * len(words) if invocation.subcommand in ("state list", "state rm") else []
    modules = [flag for flag in invocation.flags if flag.name == "module" and flag.value is not None]
    if not any(word.text.startswith("-") for word in words[:1] if invocation.subcommand != "import"):
        for word, role in zip(words, _OPERANDS.get(invocation.subcommand, roles), strict=False):
            if modules and invocation.subcommand in ("taint", "untaint"):
                yield _Slot(_in_module(modules[-1].value or "", word.text), role, word, module=modules[-1])
            elif not word.text.startswith("-"):
                yield _Slot(word.text, role, word)


def _in_module(path: str, name: str) -> str:
    if not path.startswith("module.") and re.fullmatch(r"[\w.-]+", path):
        path = path.replace(".", ".module.")
    return f"module.{path.removeprefix('module.')}.{name}" if path else name


def _softened(verdict: Verdict, slot: _Slot, invocation: Invocation, judge: Judge) -> Verdict:
    """Some commands are meant for what the project does not have."""
    if verdict.action != "stop":
        return verdict
    if not slot.role.must_exist and (quoted := judge.with_quotes(slot.text)):
        return Verdict("rewrite", (quoted,))
    if verdict.invalid:
        return verdict
    if invocation.enabled("allow-missing") or invocation.enabled("allow-missing-config"):
        return Verdict("keep")
    if invocation.subcommand == "import" and (typed := judge.with_quotes(slot.text)):
        # Some releases import to any key of a resource that is configured.
        whole = (*typed[:-1], typed[-1]._replace(key=None))
        if look_up(whole, judge.root, judge.dialect).status != "missing":
            return verdict._replace(action="warn", addresses=())
    return verdict


def _forms(slot: _Slot, address: Address, invocation: Invocation, judge: Judge) -> list[str]:
    """The words for an address, in the form that this release's command takes."""
    if not judge.dialect.legacy or invocation.subcommand not in ("taint", "untaint"):
        return [f"-{slot.flag.name}={spell(address)}" if slot.flag else spell(address)]
    *modules, last = address
    entry = look_up(address, judge.root, judge.dialect).entry
    alone = last.key is None or (last.key == 0 and entry and (None in entry.keys or list(entry.keys) == [0]))
    name = spell((last._replace(key=None),)) + ("" if alone else f".{last.key}")
    return [*([f"-module={'.'.join(step.name for step in modules)}"] if modules else []), name]


def _rewrite(repairs: Repairs, slot: _Slot, verdict: Verdict, invocation: Invocation, judge: Judge) -> None:
    words = [word for address in verdict.addresses for word in _forms(slot, address, invocation, judge)]
    typed = [*([f"-module={slot.module.value}"] if slot.module and slot.module.value else []), slot.word.text]
    if slot.flag:
        typed = [f"-{slot.flag.name}={slot.text}"]
    other_form = slot.module or (judge.dialect.legacy and invocation.subcommand in ("taint", "untaint"))
    if (verdict.action == "rewrite" or other_form) and (words != typed or (slot.module and not judge.dialect.legacy)):
        replaced = [word for flag in (slot.flag, slot.module) if flag for word in flag.words]
        repairs.edits.update({word: [] for word in replaced} | {slot.word: words})
        repairs.messages.append(Message("", f"reading {shlex.join(typed)} as {shlex.join(words)}"))


def _pasteable(tool: Tool, slot: _Slot, address: Address, invocation: Invocation, judge: Judge) -> str:
    words = _forms(slot, address, invocation, judge)
    if slot.flag:
        return f"-{slot.flag.name}={shlex.quote(spell(address))}"
    if slot.role == _ONE:
        chdir = [arg for arg in invocation.args if arg.startswith("-chdir=")]
        return shlex.join([tool.command, *chdir, *invocation.subcommand.split(), *words])
    return shlex.join(words)


def _child_output(path: str) -> Message:
    call = path.removeprefix("module.").partition(".")[0]
    text = (
        "since 0.12 the state holds only the root module's outputs, so `output -module` is gone. "
        "Export the child's from the root, then run `apply` and `output`:"
    )
    return Message("error", text, (f'output "{call}" {{ value = module.{call} }}',), only_fails=True)


def edited(args: Sequence[str], environ: dict[str, str], edits: dict[Word, list[str]]) -> list[int | str]:
    """Applies the edits to `environ`, and gives the arguments, with an index for each that is unchanged."""
    for word in sorted(edits, reverse=True):
        if word.variable:
            value = environ[word.variable]
            environ[word.variable] = value[: word.start] + shlex.join(edits[word]) + value[word.end :]
    changed = {word.start: words for word, words in edits.items() if not word.variable}
    return [each for index in range(len(args)) for each in changed.get(index, [index])]
