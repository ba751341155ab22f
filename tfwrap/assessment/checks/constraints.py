"""Whether the pins and the constraints allow a version, or could be edited to."""

import os
from collections.abc import Iterator, Sequence

from tfwrap.assessment.reasons import Reason, ReasonKind, Weight
from tfwrap.assessment.views import View
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.facts.version_places import Form, VersionPlace
from tfwrap.project.ownership import is_fetched
from tfwrap.project.session import Root
from tfwrap.rehearsal.data_folder import DATA_FOLDER
from tfwrap.rehearsal.failures import Unmet
from tfwrap.versions.releases import place_of_requirement
from tfwrap.versions.subjects import Move, ProviderSubject, version_in


def check_places(world: World, name: str, places: Sequence[VersionPlace], version: Version) -> Iterator[Reason]:
    """Yield a reason for each place that refuses a version. An exact version that can be edited is none."""
    for place in places:
        can_move = place.is_own and place.moved(version) is not None
        if place.allows(version) or (can_move and place.is_exact):
            continue
        weight = Weight.RANGE if can_move else Weight.LIMIT
        advice = "; `--bump` or `--to V` moves it" if can_move else ""
        if place.form is Form.PIN:
            text = f"is outside the pin {place.value} ({place.shown(world)}){advice}"
            yield Reason(ReasonKind.OUTSIDE_PIN, weight, text, name)
        else:
            written = f"{place.name} {place.value}" if place.name else f"`{place.value}`"
            advice = advice or (
                "; tfwrap cannot edit the version there, so change it by hand"
                if place.is_exact and not place.name
                else ""
            )
            yield Reason(ReasonKind.OUTSIDE_BOUND, weight, f"is outside {written} ({place.shown(world)}){advice}", name)


def fetched_constraints(root: Root, view: View, known: Sequence[VersionPlace]) -> Iterator[VersionPlace]:
    """Yield each `required_version` that only a rehearsal has fetched, at the place where `init` would put it."""
    seen = {(os.path.basename(place.path), place.value) for place in known}  # Terragrunt copies the project's own
    for config in view.configs if view.installed else ():
        for requirement in config.requirements:
            path = view.real_path(requirement.place.file.path)
            is_copy = (os.path.basename(path), requirement.constraint.text) in seen
            if DATA_FOLDER in path.split(os.sep) or (is_fetched(view.world, root, path) and not is_copy):
                yield place_of_requirement(requirement)._replace(path=path, is_own=False)


def unmet_need(need: Unmet, moves: Sequence[Move], standing: Version | None, subject: str = "") -> Reason:
    """Describe a provider's version that the modules do not allow. `standing` is its version if it does not move."""
    name = str(need.provider.short)
    own = [move for move in moves if isinstance(move.subject, ProviderSubject) and move.subject.package == name]
    version = version_in(own[0].new) if own else standing
    terms = ", ".join((need.refusing(version) if version else ()) or need.terms)
    if own and version is None:
        return Reason(
            ReasonKind.OUTSIDE_BOUND, Weight.LIMIT, f"cannot be had: no version meets `{terms}`", name, need=need
        )
    if own and len(moves) == 1:
        text = f"is outside `{terms}` in a module that is not yours"
        return Reason(ReasonKind.OUTSIDE_BOUND, Weight.LIMIT, text, name, need=need)
    return Reason(ReasonKind.NEEDS_PROVIDER, Weight.LIMIT, f"needs {name} {terms}", subject, need=need)
