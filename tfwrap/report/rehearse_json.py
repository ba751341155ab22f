"""The report of `tfwrap rehearse`, for programs."""

import json

from tfwrap.report.assessments import Style
from tfwrap.report.mends import mend_fields
from tfwrap.report.reasons import Fields, concern_fields, reason_fields
from tfwrap.report.trials_json import trial_fields
from tfwrap.versions.subjects import WrittenMove
from tfwrap.workflows.rehearse.results import Review, RootReview


def render_json(review: Review, style: Style) -> str:
    document = {
        "verdict": str(review.verdict),
        "base": review.base,
        "commit": review.commit,
        "interrupted": review.is_interrupted,
        "changed_files": review.written,
        "roots": [_root(review, result, style) for result in review.results],
    }
    return json.dumps(document, indent=2) + "\n"


def _root(review: Review, result: RootReview, style: Style) -> Fields:
    found = result.assessment
    concerns = (
        {each.concern: each not in found.holds for each in found.findings.reasons if each.concern} if found else {}
    )
    concerns |= dict.fromkeys(found.possible_causes if found else (), False)
    concerns |= dict.fromkeys(found.findings.settled if found else (), True)
    return {
        "root": result.root,
        "verdict": str(result.verdict),
        "moves": [_move(review, result, move, style) for move in result.moves],
        "blamed_only_together": result.only_together,
        "blame_is_a_guess": result.is_guess,
        "broken": [concern_fields(each) for each in result.refusals],
        "findings": [concern_fields(concern) | {"settled": is_settled} for concern, is_settled in concerns.items()],
        "holds": [reason_fields(reason) for reason in found.holds] if found else [],
        "later_errors": found.findings.later_errors if found else [],
        "edits": mend_fields(found.mends if found else (), style.world),
        "not_rehearsed_because": result.obstacle or None,
        "renamed_from": result.renamed_from or None,
        "baseline": "the base's code" if result.uses_base_code else "today's code",
        "rehearsals": [trial_fields(trial, style.values) for trial in result.trials],
    }


def _move(review: Review, result: RootReview, move: WrittenMove, style: Style) -> Fields:
    found = review.alternatives.get(str(move)) if move in result.blamed else None
    return {
        "kind": str(move.subject.kind),
        "name": move.name,
        "from": str(move.old),
        "to": str(move.new),
        "file": style.world.shown(move.path) if move.path else None,
        "line": move.line or None,
        "blamed": move in result.blamed,
        "newest_agreeing": (found and found.version) or None,
        "search_error": (found and found.error) or None,
    }
