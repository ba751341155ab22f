"""Whether a root's release, or its tool, differs from the base's."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import OPENTOFU
from tfwrap.base.versions import Version
from tfwrap.facts.lock import find_lock
from tfwrap.facts.pin_files import line_of
from tfwrap.facts.pins import file_pins, terragrunt_constraint, winning_pin
from tfwrap.facts.terragrunt_file import read_terragrunt_file
from tfwrap.language.edits import Edit
from tfwrap.project.choosing import choose_release, read_request
from tfwrap.selection.choice import Choice, Origin
from tfwrap.workflows.revision.moves import NO_CONSTRAINT, Kind, Move, Release, Side, Undo


class HiddenPin(TfwrapError):
    """A variable keeps the release where it is, although the pin in the files has changed."""


class _Asked(NamedTuple):
    """All that a root's files say about its release."""

    tool: str
    pin: tuple[str, ...]
    limits: frozenset[str]
    locked: Version | None


def release_moves(base: Side, today: Side) -> Iterator[Move]:
    """A floating release is chosen on each side as the shim would choose it, but only if its files differ."""
    _refuse_hidden_pin(base, today)
    if _asked(base) == _asked(today):
        return
    choice = choose_release(*today)
    old, new = Release(base.root.tool, choose_release(*base).version), Release(today.root.tool, choice.version)
    if old == new:
        return
    undo = Undo(lifted_limits(today, old.version))
    if old.tool == new.tool:
        yield Move(Kind.RELEASE, new.tool.title, str(old.version), str(new.version), *_place(base, today, choice), undo)
        return
    is_unreadable = old.tool != OPENTOFU and _has_tofu_files(today)
    place = _place(base, today, choice)
    yield Move(Kind.RELEASE, old.tool.title, str(old.version), str(new), *place, None if is_unreadable else undo)


def _asked(side: Side) -> _Asked:
    request = read_request(*side, None)
    pin = request.pin
    specs = (pin.spec, *pin.fallbacks) if pin else ()
    lock = find_lock(side.world, *side.root)
    limits = frozenset(limit.text for limit in request.limits)
    return _Asked(side.root.tool.name, tuple(spec.text for spec in specs), limits, lock.version if lock else None)


def _refuse_hidden_pin(base: Side, today: Side) -> None:
    winner = winning_pin(today.world, *today.root)
    if winner is None or winner.path:
        return
    old, new = (next(file_pins(side.world, *side.root), None) for side in (base, today))
    if new and (old is None or old.spec.text != new.spec.text):
        raise HiddenPin(f"the pin changed to {new}, and {winner.source} overrides it on both sides; unset it")


def _has_tofu_files(side: Side) -> bool:
    folders = side.session.configuration(side.root).folders
    return any(file.path.endswith((".tofu", ".tofu.json")) for folder in folders for file in folder.files)


def _place(base: Side, today: Side, choice: Choice) -> tuple[str, int]:
    """Return the line that gives today's release: the lock's, a changed pin's, or else a changed constraint's."""
    lock = find_lock(today.world, *today.root)
    if lock and choice.origin is Origin.LOCK:
        return lock.path, line_of(today.world.text(lock.path) or "", today.root.tool.name, lock.version)
    before, pin = _asked(base), choice.request.pin
    places = [(pin.path, pin.line)] if pin else []
    if pin is None or pin.spec.text in before.pin:
        limits = today.session.configuration(today.root).requirements
        changed = [each.place for each in limits if each.constraint.text not in before.limits]
        places[:0] = [(place.file.path, place.line) for place in changed]
        if constraint := terragrunt_constraint(today.world, today.root.directory, today.session.unit(today.root)):
            places.insert(
                len(places) if constraint.spec.text in before.limits else 0, (constraint.path, constraint.line)
            )
    return next(iter(places), ("", 0))


def lifted_limits(side: Side, version: Version) -> list[tuple[str, Edit]]:
    """Return the edits that lift each constraint of the user's own which rules a release out.

    None is narrowed to that release, as a Terragrunt dependency may share the constraint and run another.
    """
    edits = []
    for each in side.session.configuration(side.root).requirements:
        path = os.path.realpath(each.place.file.path)
        is_fetched = not {".terraform", ".terragrunt-cache"}.isdisjoint(path.split(os.sep))
        if each.written and not is_fetched and not each.constraint.allows(version):
            edits.append((path, Edit(each.written.at, each.written.end, NO_CONSTRAINT)))
    constraint = terragrunt_constraint(side.world, side.root.directory, side.session.unit(side.root))
    if constraint and not constraint.spec.allows(version):
        _, arguments = read_terragrunt_file(side.world, constraint.path) or (None, {})
        argument = arguments["terraform_version_constraint"]
        edits.append((os.path.realpath(constraint.path), Edit(argument.value_start, argument.end, NO_CONSTRAINT)))
    return edits
