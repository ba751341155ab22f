"""The report of `tfwrap lower-bounds`, for programs."""

import json

from tfwrap.base.world import World
from tfwrap.rehearsal.failures import Diagnostic
from tfwrap.report.reasons import Fields
from tfwrap.workflows.lower_bounds.results import Bound, BoundsReport, ModuleBounds, Raise


def render_json(report: BoundsReport, world: World) -> str:
    document = {
        "verdict": str(report.verdict),
        "modules": [_module(module, world) for module in report.modules],
        "written": [_edit(edit, world) for edit in report.written],
        "not_written_because": report.not_written_because or None,
    }
    return json.dumps(document, indent=2) + "\n"


def _module(module: ModuleBounds, world: World) -> Fields:
    return {
        "directory": world.shown(module.root.directory),
        "tool": module.root.tool.name,
        "bounds": [_bound(bound, world) for bound in module.bounds],
        "not_judged_because": module.obstacle or None,
        "errors": [_error(error, world) for error in module.errors],
    }


def _bound(bound: Bound, world: World) -> Fields:
    place = bound.place
    return {
        "kind": str(bound.subject.kind),
        "name": bound.subject.name,
        "verdict": str(bound.verdict),
        "constraint": place and place.value,
        "file": place and world.shown(place.path),
        "line": place and place.line,
        "oldest_allowed": place and str(bound.oldest_allowed),
        "oldest_passing": bound.oldest_passing and str(bound.oldest_passing),
        "newest_failing": bound.newest_failing and str(bound.newest_failing),
        "errors": [_error(error, world) for error in bound.errors],
        "untried_because": bound.untried_because or None,
        "edits": [_edit(edit, world) for edit in bound.raises],
    }


def _error(error: Diagnostic, world: World) -> Fields:
    return {
        "summary": error.summary,
        "detail": error.detail or None,
        "file": world.shown(error.path) if error.path else None,
        "line": error.line or None,
    }


def _edit(edit: Raise, world: World) -> Fields:
    return {
        "name": edit.name,
        "file": world.shown(edit.path),
        "line": edit.line or None,
        "from": edit.old or None,
        "to": edit.new,
    }
