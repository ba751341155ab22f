"""The report of `tfwrap rehearse`, for programs."""

import json

from tfwrap.base.world import World
from tfwrap.report.trials_json import trial_fields
from tfwrap.project.findings import Reported
from tfwrap.assessment.verdicts import Verdict
from tfwrap.workflows.revision.moves import Move
from tfwrap.workflows.revision.results import Review, RootResult


def render_json(review: Review, world: World) -> str:
    document = {
        "verdict": str(review.verdict),
        "base": review.base,
        "commit": review.commit,
        "roots": [_root(review, result, world) for result in review.results],
    }
    return json.dumps(document, indent=2) + "\n"


def _root(review: Review, result: RootResult, world: World) -> dict[str, object]:
    findings = [_finding(each.reported) | {"settled": each.verdict is Verdict.AGREES} for each in result.findings]
    return {
        "root": result.root,
        "verdict": str(result.verdict),
        "moves": [_move(review, result, move, world) for move in result.moves],
        "blamed_only_together": result.only_together,
        "broken": [_finding(each) for each in result.refusals],
        "findings": findings,
        "not_rehearsed_because": result.obstacle or None,
        "renamed_from": result.renamed_from or None,
        "baseline": "the base's code" if result.uses_base_code else "today's code",
        "rehearsals": [trial_fields(trial) for trial in result.trials],
    }


def _move(review: Review, result: RootResult, move: Move, world: World) -> dict[str, object]:
    found = review.alternatives.get(str(move)) if move in result.blamed else None
    return {
        "kind": str(move.kind),
        "name": move.name,
        "from": move.old,
        "to": move.new,
        "file": world.shown(move.path) if move.path else None,
        "line": move.line or None,
        "blamed": move in result.blamed,
        "newest_agreeing": (found and found.version) or None,
        "search_error": (found and found.error) or None,
    }


def _finding(reported: Reported) -> dict[str, object]:
    place = reported.location
    return {
        "rule": reported.rule,
        "severity": reported.severity,
        "message": reported.message,
        "file": place and place.file,
        "line": place and place.line,
        "detail": place and place.label,
        "workaround": reported.workaround,
        "upstream": reported.upstream,
    }
