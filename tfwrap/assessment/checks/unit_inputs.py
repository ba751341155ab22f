"""The inputs of a Terragrunt unit that its module's new version no longer has.

Terragrunt passes inputs as environment variables, so the binary ignores a stale one, and the plans may well agree.
"""

from tfwrap.assessment.assessments import Findings
from tfwrap.assessment.reasons import Concern, Reason, ReasonKind, Weight
from tfwrap.base.errors import TfwrapError
from tfwrap.facts.terragrunt_inputs import UnitInputs
from tfwrap.project.session import Session
from tfwrap.versions.sources import Sources
from tfwrap.versions.subjects import UNIT_SOURCE, ModuleSubject, Move, numbered

STALE_INPUT = "stale-input"


def check_unit_inputs(session: Session, sources: Sources, move: Move, findings: Findings) -> None:
    """Refuse a stale input that the unit's own file spells out. Any other may be for other modules, so it is a note."""
    module = move.subject
    if not isinstance(module, ModuleSubject) or module.key != UNIT_SOURCE:
        return
    unit = session.unit(module.root._replace(directory=module.template or module.root.directory))
    if unit is None:
        return
    inputs = UnitInputs(unit)
    places = inputs.computed | {name: argument.place for name, argument in inputs.written.items()}
    for name in _dropped_variables(sources, module, move):
        place = places.get(name) or inputs.unknown
        if place is None:
            continue
        if name in inputs.written and place.file.path == inputs.path:
            text = f"has no input `{name}` ({place.shown(session.world)}), which Terragrunt would ignore in silence"
            findings.reasons.append(Reason(ReasonKind.DOES_NOT_FIT, Weight.FAULT, text, move.name))
        else:
            outcome = "Terragrunt now ignores it" if name in places else "Terragrunt ignores it if it is set here"
            text = f"the new version has no input `{name}`, so {outcome}"
            findings.notes.append(
                Concern(STALE_INPUT, text, "warning", session.world.shown(place.file.path), place.line)
            )


def _dropped_variables(sources: Sources, module: ModuleSubject, move: Move) -> list[str]:
    """Return the variables that only the old version has. There are none if either version cannot be read."""
    old_version, new_version = numbered(move.old), numbered(move.new)
    if not (module.source and old_version and new_version):
        return []
    try:
        old, new = sources.code(module, old_version), sources.code(module, new_version)
    except TfwrapError:
        return []
    if new.folder.problems or not new.folder.files:
        return []
    return [name for name in old.variables if name not in new.variables]
