"""What `upgrade` did or would do, for a program."""

import json
from collections.abc import Sequence

from tfwrap.assessment.reasons import ReasonKind
from tfwrap.report.assessments import Style
from tfwrap.report.mends import mend_fields
from tfwrap.report.reasons import Fields, concern_fields, is_of_a_rule, reason_fields
from tfwrap.report.trials_json import trial_fields
from tfwrap.report.upgrade_steps import init_steps, own_steps, pins_left, platform_items, readers_of, unreadable_types
from tfwrap.report.upgrades import lacking_in
from tfwrap.versions.subjects import UNIT_SOURCE, ModuleSubject
from tfwrap.workflows.upgrade.results import MoveResult, Status, UpgradeResults, VersionResult, totals

_UNLISTED = (Status.PASSED_OVER, Status.NOT_NEEDED, Status.AGREES)  # a provider may have hundreds


def render_json(results: UpgradeResults, style: Style) -> str:
    document: Fields = {
        "changed": not results.dry_run and any(each.target for each in results.results),
        "dry_run": results.dry_run,
        "interrupted": results.is_interrupted,
        "held_back": any(each.held_back for each in results.results),
        "upgrades": [_move(each, each.versions, style) | _of_release(each) for each in results.releases],
        "totals": {"roots": totals(results.releases).all} | _totals(results.releases),
        "edits": mend_fields([mend for each in results.final for mend in each.mends], style.world),
    }
    if results.asked_dependencies:
        document["dependencies"] = [
            _move(each, [one for one in each.versions if one.status not in _UNLISTED], style) | _of_dependency(each)
            for each in results.dependencies
        ]
        document["dependency_totals"] = _totals(results.dependencies)
    return json.dumps(document, indent=2) + "\n"


def _text(value: object) -> str | None:
    return str(value) if value else None


def _totals(results: Sequence[MoveResult]) -> Fields:
    """One that moves part of the way counts in `moved` and in `held_back`."""
    counts = totals(results)
    return {
        "moved": counts.moved,
        "held_back": counts.held + counts.part_way,
        "up_to_date": counts.up_to_date,
        "failed": counts.failed,
    }


def _move(result: MoveResult, versions: Sequence[VersionResult], style: Style) -> Fields:
    evidence = result.deciding.evidence if result.deciding else None
    steps = [
        *init_steps(result.chosen.assessments if result.chosen else ()),
        *own_steps(result),
        *platform_items(result),
    ]
    return {
        "roots": result.roots,
        "files": result.files,
        "from": _text(result.current),
        "to": _text(result.target),
        "error": _text(result.error),
        "held_back": result.held_back,
        "evidence": evidence.fields() if evidence else None,
        "first_disagreement": _text(result.first_disagreement and result.first_disagreement.version),
        "next": [step.text for step in steps],
        "candidates": [_candidate(each, style) for each in versions],
    }


def _of_release(result: MoveResult) -> Fields:
    can_go_back = not any(each.findings.cannot_go_back for each in result.chosen.assessments) if result.chosen else None
    readers = [
        {"root": each.root, "release": str(each.release.version), "producer": each.producer, "certain": each.certain}
        for each in readers_of(result)
    ]
    fields: Fields = {
        "tool": result.tool.name,
        "to_tool": result.new_tool.name,
        "only_installed_because": _text(result.unlisted),
        "pins_left": pins_left(result),
        "left_behind": result.left_behind,
        "state": {
            "old_release_can_read": can_go_back,
            "apply_first": ".".join(map(str, result.apply_first or ())) or None,
            "readers": readers,
        },
    }
    if result.new_tool != result.tool:
        fields["lacking"] = [concern_fields(concern) for concern in lacking_in(result)]
        fields["providers"] = dict(result.renamed_providers)
    return fields


def _of_dependency(result: MoveResult) -> Fields:
    is_unit = any(isinstance(each, ModuleSubject) and each.key == UNIT_SOURCE for each in result.subjects)
    return {
        "kind": _text(result.kind) or "",
        "name": result.package if is_unit else result.name,
        "source": result.package,
        "old_version_cannot_read": unreadable_types(result),
        "fewer_platforms_in": [each.path for each in result.narrowed],
        "not_tried": [str(each.version) for each in reversed(result.refused) if each.status is Status.PASSED_OVER],
    }


def _candidate(version: VersionResult, style: Style) -> Fields:
    breaks, warns = (
        list(dict.fromkeys(each.concern.cited for each in version.reasons if each.kind is kind and each.concern))
        for kind in (ReasonKind.BREAKS, ReasonKind.MAY_BREAK)
    )
    held = next((each.text for each in version.reasons if not is_of_a_rule(each)), "")
    verdict = str(version.status)
    if version.status is Status.HELD:
        verdict = "breaks" if breaks else held or "doubtful"
    findings = [each.findings for each in version.assessments]
    return {
        "version": str(version.version),
        "status": str(version.status),
        "verdict": verdict,
        "evidence": version.evidence.fields() if version.evidence else None,
        "breaks": breaks,
        "warns": warns,
        "fixes": list(dict.fromkeys(concern.cited for each in findings for concern in each.ended)),
        "held": held,
        "holds": [reason_fields(reason) for reason in version.reasons],
        "notes": [concern_fields(note) for note in dict.fromkeys(note for each in findings for note in each.notes)],
        "tried_with": version.tried_with,
        "edits": mend_fields([mend for each in version.assessments for mend in each.mends], style.world),
        "rehearsals": [trial_fields(each, style.values) for each in version.trials],
    }
