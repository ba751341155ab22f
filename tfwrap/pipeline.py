"""One call, from the command line to what will be run."""

from collections.abc import Sequence
from typing import NamedTuple

from tfwrap.invocation import GUARDED, Invocation, Word, read_invocation
from tfwrap.project import Project, Session
from tfwrap.resolve import Choice, choose, keep
from tfwrap.text import paint, printable, wants_colour
from tfwrap.tools import Tool
from tfwrap.world import World

ADDRESS_RULE = "address"  # its name in a waiver
_ADDRESS_FLAGS = ("target", "replace", "exclude", "module")
_ADDRESS_COMMANDS = ("taint", "untaint", "import", "state")


class Decision(NamedTuple):
    project: Project
    choice: Choice
    edits: dict[Word, list[str]]
    said: str  # for stderr
    stop: bool


def decide(tool: Tool, args: Sequence[str], world: World) -> Decision:
    invocation = read_invocation(args, world)
    project = Project(Session(world), tool, invocation.directory, invocation)
    choice = choose(project, online=not world.env("COMP_LINE"))
    guard = _Guard(project, invocation, choice)
    if project.settings.checks != "off" and not _elsewhere(project, invocation):
        for step in (guard.check_rules, guard.check_addresses):
            try:
                step()
            except Exception as error:  # our own fault must not stand in a command's way
                guard.say("warning", f"this command was not fully checked: {type(error).__name__} in tfwrap")
                world.repeatable = False
    notices = [f"tfwrap: {printable(choice.notice)}\n"] * bool(choice.notice)
    notices += [guard.line("warning", complaint) for complaint in dict.fromkeys(project.complaints)]
    if guard.stop:
        guard.said.append(f"tfwrap: {tool.command} was not run. TFWRAP_CHECKS=warn runs it anyway.\n")
    return Decision(project, choice, guard.edits, "".join(notices + guard.said), guard.stop)


def binary_for(decision: Decision) -> str:
    """Only now, so that nobody waits for a download that is then refused."""
    binary = decision.project.obtain(decision.choice.version, decision.choice.binary)
    keep(decision.project, decision.choice)
    return binary.path


def _elsewhere(project: Project, invocation: Invocation) -> bool:
    """Before 0.15 an operand could name the configuration's directory, so the one here may be beside the point."""
    takes_none = invocation.subcommand in ("init", "get", "validate", "plan", "apply", "destroy", "refresh", "graph")
    return bool(invocation.values("config")) or (takes_none and bool(invocation.operands) and not project.plan)


class _Guard:
    def __init__(self, project: Project, invocation: Invocation, choice: Choice) -> None:
        self.project = project
        self.invocation = invocation
        self.choice = choice
        self.edits: dict[Word, list[str]] = {}
        self.said: list[str] = []
        self.stop = False

    @property
    def colour(self) -> bool:
        return wants_colour(self.project.world, 2) and not self.invocation.enabled("no-color")

    def line(self, severity: str, text: str) -> str:
        return f"tfwrap: {paint(severity, severity, self.colour) + ': ' if severity else ''}{printable(text)}\n"

    def say(self, severity: str, text: str) -> None:
        self.said.append(self.line(severity, text))

    def refuse(self, *, only_fails: bool) -> None:
        """A caller that asked for JSON gets the binary's own account of a failure."""
        self.stop |= self.project.settings.checks == "on" and not (only_fails and self.invocation.enabled("json"))

    def check_rules(self) -> None:
        if self.invocation.operation not in GUARDED:
            return
        engine, version = self.project.command_engine, self.choice.version
        findings = [finding for finding in engine.findings(version) if finding.severity != "note"]
        for _, what in engine.unchecked(limits_only=True):
            self.say("warning", f"not checked: {what}")
        if findings:
            from tfwrap.report.model import describe
            from tfwrap.report.text import render

            reported = [describe(engine, finding, version) for finding in findings]
            self.said.append(render(reported, colour=self.colour, chosen_by=self.choice.source))
            for finding in reported:
                if finding.severity == "error":
                    self.refuse(only_fails=finding.only_fails)

    def check_addresses(self) -> None:
        invocation = self.invocation
        carries_one = any(flag.name in _ADDRESS_FLAGS for flag in invocation.flags) or (
            invocation.operation in _ADDRESS_COMMANDS and invocation.operands
        )
        if not carries_one or self.project.plan:
            return
        from tfwrap.addresses.arguments import repair

        self.edits, messages = repair(self.project, invocation, self.choice.version)
        for message in messages:
            if not message.severity or ADDRESS_RULE not in self.project.settings.ignore:
                self.say(message.severity, message.text)
                self.said += [f"    {printable(line)}\n" for line in message.lines]
                # Suggestions show keys, which may come from variables, so they stay out of the cache.
                self.project.world.repeatable &= not message.lines
                if message.severity == "error":
                    self.refuse(only_fails=message.only_fails)
