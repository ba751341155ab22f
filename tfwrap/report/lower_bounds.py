"""The report of `tfwrap lower-bounds`, as text and as GitHub's annotations. What is wrong comes first."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfwrap.base.text import counted, printable, series
from tfwrap.base.world import World
from tfwrap.rehearsal.failures import Diagnostic
from tfwrap.report.github import command
from tfwrap.workflows.lower_bounds.results import Bound, BoundsReport, BoundVerdict, ModuleBounds, Raise

_MOST_ERRORS = 5
_LABELS_IN_ORDER = ("error", "not judged", "not proven", "fixed", "proven", "no bound")
_ANNOTATIONS = {"error": "error", "not judged": "warning", "not proven": "warning"}


class _Entry(NamedTuple):
    label: str
    headline: str
    details: Sequence[str] = ()
    path: str = ""  # of the line to annotate
    line: int = 0

    @property
    def text(self) -> str:
        lines = [f"{self.label}: {self.headline}", *(f"  {detail}" for detail in self.details)]
        return "".join(f"{printable(line)}\n" for line in lines)


def render_text(report: BoundsReport, world: World) -> str:
    return "".join(entry.text for entry in _entries(report, world)) + _totals(report)


def render_annotations(report: BoundsReport, world: World) -> str:
    lines = []
    for entry in _entries(report, world):
        if entry.label in _ANNOTATIONS:
            place = {"file": world.shown(entry.path).replace(os.sep, "/"), "line": entry.line} if entry.line else {}
            message = "\n".join([entry.headline, *entry.details])
            lines.append(command(_ANNOTATIONS[entry.label], {**place, "title": "tfwrap lower-bounds"}, message))
    return "".join(lines) + _totals(report)


def _entries(report: BoundsReport, world: World) -> list[_Entry]:
    entries = [_Entry("fixed", _edit(each, world, done=True)) for each in report.written]
    if report.not_written_because:
        entries.append(_Entry("error", f"nothing was written: {report.not_written_because}"))
    for module in report.modules:
        folder = world.shown(module.root.directory)
        where = "" if folder == "." else f"in {folder}, "
        for entry in _of_module(module, world):
            entries.append(entry._replace(headline=where + entry.headline))
    return sorted(entries, key=lambda entry: _LABELS_IN_ORDER.index(entry.label))


def _of_module(module: ModuleBounds, world: World) -> Iterator[_Entry]:
    if module.obstacle:
        details = _errors(module.errors, world)
        if module.errors:
            details.append("No lower bound is to blame. Mend this first, and then run it again.")
        first = next(iter(module.errors), Diagnostic(""))
        yield _Entry("not judged", module.obstacle, details, first.path, first.line)
    for bound in module.bounds:
        entry = _false(bound, world) if bound.verdict is BoundVerdict.FALSE else _not_false(bound, world)
        if bound.place and bound.place.is_own:
            entry = entry._replace(path=bound.place.path, line=bound.place.line)
        yield entry


def _false(bound: Bound, world: World) -> _Entry:
    name = bound.subject.name
    claim = f"the lower bound of {name} is false" if bound.place else f"{name} has no lower bound"
    allowing = f"{_constraint(bound, world)} allows {bound.oldest_allowed}, but " if bound.place else ""
    need = f"the module needs {bound.oldest_passing}"
    if bound.untried_because:
        need = f"the module fails on {bound.newest_failing}"
    details = _errors(bound.errors, world, f" fails on {bound.newest_failing}")
    if bound.oldest_passing is None:
        details.append(f"The search for the true bound stopped: {bound.untried_because}")
    elif bound.untried_because:
        passing = f"It passes on {bound.oldest_passing}. A version in between may pass too"
        details.append(f"{passing}, but was not tried: {bound.untried_because}")
    if bound.raises:
        edits = series([_edit(each, world, done=False) for each in bound.raises])
        details.append(f"Run this again with --fix, or {edits}.")
    elif bound.oldest_passing:
        details.append(f'Add ">= {bound.oldest_passing}" by hand, as --fix has no place for it.')
    first = bound.errors[0]
    return _Entry("error", f"{claim}: {allowing}{need}", details, first.path, first.line)


def _not_false(bound: Bound, world: World) -> _Entry:
    name, passing = bound.subject.name, bound.oldest_passing
    if bound.verdict is BoundVerdict.ABSENT:
        return _Entry("no bound", f"{name} passes on {passing}, the oldest that could be tried")
    if bound.verdict is BoundVerdict.PROVEN:
        return _Entry("proven", f"{name} {_constraint(bound, world)} passes on {passing}")
    headline = f"{name} {_constraint(bound, world)} allows {bound.oldest_allowed}, but the oldest tried is {passing}"
    details = [
        f"{passing} passes. {bound.oldest_allowed} could not be tried: {bound.untried_because}",
        f"Run this where {bound.oldest_allowed} can be run, or raise the bound to {passing}.",
    ]
    return _Entry("not proven", headline, details)


def _constraint(bound: Bound, world: World) -> str:
    assert bound.place is not None
    return f'"{bound.place.value}" ({bound.place.shown(world)})'


def _errors(errors: Sequence[Diagnostic], world: World, outcome: str = "") -> list[str]:
    lines = []
    for error in errors[:_MOST_ERRORS]:
        place = f"{world.shown(error.path)}:{error.line}{outcome}" if error.path else ""
        lines.append(": ".join(filter(None, [place, error.summary, error.detail])))
    if len(errors) > _MOST_ERRORS:
        lines.append(f"and {counted(len(errors) - _MOST_ERRORS, 'more error')}")
    return lines


def _edit(edit: Raise, world: World, *, done: bool) -> str:
    file = world.shown(edit.path)
    if not edit.old:
        return f'added {edit.name} "{edit.new}" to {file}' if done else f'add "{edit.new}" to {file}'
    if done:
        return f'raised {edit.name} from "{edit.old}" to "{edit.new}" ({file}:{edit.line})'
    return f'write "{edit.new}" at {file}:{edit.line}'


def _totals(report: BoundsReport) -> str:
    judged = [module for module in report.modules if not module.obstacle]
    counts = Counter(bound.verdict for module in judged for bound in module.bounds)
    parts = []
    if judged:
        verdicts = ", ".join(f"{counts[verdict]} {verdict}" for verdict in BoundVerdict if counts[verdict])
        parts.append(f"{counted(counts.total(), 'lower bound')} in {counted(len(judged), 'module')}: {verdicts}")
    if len(judged) < len(report.modules):
        parts.append(f"{counted(len(report.modules) - len(judged), 'module')} not judged")
    return "; ".join(parts) + "\n"
