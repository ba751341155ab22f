"""What `upgrade` did or would do, for a program."""

import json

from tfwrap.report.trials_json import trial_fields
from tfwrap.report.upgraded_dependencies import dependency_fields, hold_fields
from tfwrap.report.upgrades import next_steps
from tfwrap.workflows.upgrading.blockers import Breaks, MayBreak
from tfwrap.workflows.upgrading.dependency_results import Results
from tfwrap.workflows.upgrading.results import Candidate, Status, Upgrade, totals

Fields = dict[str, object]


def render_json(results: Results, dry_run: bool) -> str:
    upgrades = results.releases or ()
    document = {
        "changed": not dry_run and any(each.target for each in results.parts),
        "dry_run": dry_run,
        "held_back": any(each.held_back for each in results.parts),
        "upgrades": [_upgrade(each) for each in upgrades],
        "totals": totals(upgrades)._asdict(),
        **({} if results.dependencies is None else dependency_fields(results.dependencies)),
    }
    return json.dumps(document, indent=2) + "\n"


def _text(value: object) -> str | None:
    return str(value) if value else None


def _upgrade(upgrade: Upgrade) -> Fields:
    first = upgrade.first_disagreement
    fields: Fields = {
        "tool": upgrade.tool.name,
        "to_tool": upgrade.new_tool.name,
        "roots": upgrade.roots,
        "files": upgrade.files,
        "from": _text(upgrade.current),
        "to": _text(upgrade.target),
        "error": _text(upgrade.error),
        "held_back": upgrade.held_back,
        "evidence": upgrade.evidence.fields() if upgrade.evidence else None,
        "first_disagreement": _text(first and first.version),
        "only_installed_because": _text(upgrade.unlisted),
        "pins_left": upgrade.pins_left,
        "left_behind": upgrade.left_behind,
        "next": [step.text for step in next_steps(upgrade)],
        "state": _state(upgrade),
        "candidates": [_candidate(upgrade, each) for each in upgrade.candidates],
    }
    if upgrade.switch:
        fields["lacking"] = [concern._asdict() for concern in upgrade.switch.lacking]
        fields["providers"] = dict(upgrade.switch.providers)
    return fields


def _state(upgrade: Upgrade) -> Fields:
    can_go_back = None
    if upgrade.target:
        can_go_back = not any(outcome.cannot_go_back for outcome in upgrade.outcomes)
    return {
        "old_release_can_read": can_go_back,
        "apply_first": ".".join(map(str, upgrade.apply_first or ())) or None,
        "readers": [reader._asdict() | {"release": str(reader.release.version)} for reader in upgrade.readers],
    }


def _candidate(upgrade: Upgrade, candidate: Candidate) -> Fields:
    breaks = [hold.concern.cited for hold in candidate.holds if isinstance(hold, Breaks)]
    warns = [hold.concern.cited for hold in candidate.holds if isinstance(hold, MayBreak)]
    held = next((str(hold) for hold in candidate.holds if not isinstance(hold, Breaks | MayBreak)), "")
    verdict = str(candidate.status)
    if candidate.status is Status.HELD:
        verdict = "breaks" if breaks else held or "doubtful"
    return {
        "version": str(candidate.version),
        "status": str(candidate.status),
        "verdict": verdict,
        "evidence": upgrade.evidence_of(candidate).fields(),
        "breaks": breaks,
        "warns": warns,
        "fixes": [concern.cited for concern in candidate.fixes],
        "held": held,
        "holds": [hold_fields(hold) for hold in candidate.holds],
        "notes": [concern._asdict() for concern in candidate.notes],
        "rehearsals": [trial_fields(each) for each in candidate.trials],
    }
