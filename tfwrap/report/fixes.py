"""What `fix` changed, and what it left."""

import os
from collections.abc import Iterator

from tfwrap.base.text import counted, printable
from tfwrap.base.world import World
from tfwrap.report.patch import patch
from tfwrap.workflows.fix import FileChange, FixResults, RootFixes


def render(world: World, outcome: FixResults, *, written: bool) -> str:
    lines: list[str] = []
    shown: set[str] = set()  # roots that share a module have the same lines
    for result in outcome.roots:
        fresh = [line for line in dict.fromkeys(_root_lines(world, result, written)) if line not in shown]
        shown.update(fresh)
        if fresh:
            lines.append(f"{world.shown(result.root.directory)}, for {result.root.tool.title} {result.version}:")
            lines += [f"  {line}" for line in fresh]
    applied = {each for result in outcome.roots for each in result.applied}
    if written and any(each.changes_backend for each in applied):
        lines.append("A backend's settings changed, so run `init -reconfigure`. The state stays where it is.")
    blockers = {each for result in outcome.roots for each in result.blockers}
    verb = "made" if written else "would make"
    total = f"{verb} {counted(len(applied), 'fix', 'fixes')} in {counted(len(outcome.changes), 'file')}"
    lines.append(f"{total}; {counted(len(blockers), 'error')} left, by the rules alone")
    return "".join(f"{printable(line)}\n" for line in lines)


def _root_lines(world: World, result: RootFixes, written: bool) -> Iterator[str]:
    verb = "fixed" if written else "would fix"
    for fix in sorted(result.applied):
        yield f"{verb} {_place(world, fix.path, fix.line)}[{fix.rule}] {fix.title}"
    for left in result.unfixed:
        yield f"not fixed {_place(world, left.path, left.line)}[{left.rule}] {left.change}, by hand: {left.reason}"
    explained = {(left.path, left.line, left.rule) for left in result.unfixed}
    for blocker in result.blockers:
        if (blocker.path, blocker.line, blocker.rule) not in explained:
            advice = f"; `tfwrap upgrade --to {result.version}` moves it" if blocker.rule == "required-version" else ""
            yield f"no fix {_place(world, blocker.path, blocker.line)}[{blocker.rule}] {blocker.message}{advice}"


def _place(world: World, path: str, line: int) -> str:
    return f"{world.shown(path)}:{line} " if path else ""


def diff(world: World, change: FileChange) -> bytes:
    name = os.fsencode(world.shown(change.path).replace(os.sep, "/"))
    return patch(name, change.before, change.after)
