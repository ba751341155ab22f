"""Reading what holds a root's release: its pins, its lock and its constraints."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import is_under
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.base.world import World, repository_top
from tfwrap.facts.lock import find_lock
from tfwrap.facts.pins import TERRAGRUNT_CONSTRAINT, Pin, file_pins, is_user_wide, terragrunt_constraint, winning_pin
from tfwrap.facts.terragrunt_file import read_terragrunt_file
from tfwrap.facts.terragrunt_stack import STACK_FOLDER, is_stack, template_folders
from tfwrap.facts.terragrunt_unit import find_unit
from tfwrap.facts.version_places import Form, VersionPlace, place_in, place_of_computed, traced_place, written_place
from tfwrap.language.folder import Requirement
from tfwrap.project.ownership import is_own
from tfwrap.project.session import Root, Session
from tfwrap.versions.pin_edits import place_of_pin
from tfwrap.versions.subjects import ReleaseSubject


def read_release(
    session: Session, root: Root, current: Version, tool: Tool | None = None, generated_units: Sequence[str] = ()
) -> ReleaseSubject:
    """Read a root's release. `tool` is the other one, for a switch. A stack has the constraints of its units."""
    world = session.world
    moved = root._replace(tool=tool or root.tool)
    pins = _moving_pins(world, root, current)
    pin_places = [place_of_pin(world, root, pin) for pin in pins]
    places = [place for index, place in enumerate(pin_places) if place.is_own or index == 0]
    folders = [root.directory, *generated_units]
    folders += sorted(template_folders(world, [root.directory])) if is_stack(world, root.directory) else []
    for folder in folders:
        for place in constraints_on_release(session, moved._replace(directory=folder)):
            # OpenTofu from 1.12 ignores some constraints. One that its current release meets was still meant for it.
            is_meant = place.is_own and moved == root and place._replace(binds_before=None).allows(current)
            if folder == root.directory or STACK_FOLDER not in place.path:
                places.append(place._replace(binds_before=None) if is_meant else place)
    lock = find_lock(world, *root)
    unit = session.unit(root)
    return ReleaseSubject(
        root=root,
        current=current,
        places=tuple(dict.fromkeys(places)),
        lock_path=os.path.realpath(lock.path) if lock and lock.version == current else "",
        tool=moved.tool,
        pins=pins,
        lock=lock,
        program_setting=unit.setting("terraform_binary") if unit else None,
    )


def _moving_pins(world: World, root: Root, current: Version) -> tuple[Pin, ...]:
    """A pin that agrees moves too, unless a nearer file of its name hides it from every version manager."""
    winner = winning_pin(world, *root)
    if winner is None:
        return ()
    by_name = {os.path.basename(winner.path): winner}
    top = repository_top(root.directory)
    with suppress(TfwrapError):  # the pin that wins was read, and a damaged one behind it holds nothing
        for pin in file_pins(world, *root):
            in_project = not is_user_wide(world, pin) and (top is None or is_under(pin.path, top))
            if in_project and (pin.spec.exact == current or pin.spec.text == winner.spec.text):
                by_name.setdefault(os.path.basename(pin.path), pin)
    return tuple(by_name.values())


def constraints_on_release(session: Session, root: Root) -> Iterator[VersionPlace]:
    """Yield each `required_version` that a root meets, and Terragrunt's constraint."""
    for requirement in session.configuration(root).requirements:
        place = place_of_requirement(requirement)
        yield place._replace(is_own=is_own(session.world, root, place.path))
    if written := terragrunt_constraint(session.world, root.directory, session.unit(root)):
        yield _place_in_terragrunt_file(session, root, written)._replace(name=TERRAGRUNT_CONSTRAINT)


def place_of_requirement(requirement: Requirement) -> VersionPlace:
    written = requirement.written
    assert written is not None
    place = place_in(
        requirement.place.file, written.at, written.end, requirement.constraint.text, Form.RELEASE_CONSTRAINT
    )
    return place._replace(line=requirement.place.line, name="required_version", binds_before=requirement.binds_before)


def _place_in_terragrunt_file(session: Session, root: Root, written: Pin) -> VersionPlace:
    def value_in(edited: World) -> str | None:
        found = terragrunt_constraint(edited, root.directory, find_unit(edited, root.directory))
        return found and found.spec.text

    _, arguments = read_terragrunt_file(session.world, written.path) or (None, {})
    argument, value = arguments[TERRAGRUNT_CONSTRAINT], written.spec.text
    unit = session.unit(root)
    paths = [written.path, *(unit.files.paths if unit else ())]
    place = written_place(argument, value, Form.RELEASE_CONSTRAINT)
    place = place or traced_place(session.world, paths, value, Form.RELEASE_CONSTRAINT, value_in)
    return place or place_of_computed(argument, value, Form.RELEASE_CONSTRAINT)
