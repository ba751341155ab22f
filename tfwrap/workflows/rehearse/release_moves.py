"""Whether a root's release, its tool or a constraint on it differs from the base's."""

from collections.abc import Hashable, Iterator

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import OPENTOFU
from tfwrap.facts.lock import find_lock
from tfwrap.facts.pin_formats import line_of
from tfwrap.facts.pins import file_pins, terragrunt_constraint, winning_pin
from tfwrap.facts.state_formats import Release
from tfwrap.facts.terragrunt_stack import is_stack, template_folders
from tfwrap.facts.version_places import Form, VersionPlace
from tfwrap.project.choosing import choose_release
from tfwrap.project.ownership import own_folders
from tfwrap.versions.releases import read_release
from tfwrap.versions.rewrites import NO_CONSTRAINT, Rewrite, replacing
from tfwrap.versions.subjects import ReleaseSubject, WrittenMove
from tfwrap.workflows.rehearse.sides import Side, constraints_undone, first_changed, values_of


def release_moves(base: Side, today: Side) -> Iterator[WrittenMove]:
    """A floating release is chosen on each side as the shim would choose it, but only if its files differ."""
    _refuse_hidden_pin(base, today)
    if _written(base) == _written(today):
        return
    old, new = (read_release(*side, choose_release(*side).version) for side in (base, today))
    was, now = _constraints(old), _constraints(new)
    has_other_checksums = old.lock and new.lock and old.lock.checksums != new.lock.checksums
    is_same = (old.tool, old.current) == (new.tool, new.current)
    if is_same and not has_other_checksums and {place.value for place in was} <= {place.value for place in now}:
        return
    labels = str(old.current), str(new.current if old.tool == new.tool else Release(new.tool, new.current))
    if is_same:
        labels = (
            (labels[0], f"{labels[1]} (other checksums)") if has_other_checksums else (values_of(was), values_of(now))
        )
    is_unreadable = old.tool != new.tool == OPENTOFU and _has_tofu_files(today)
    undo = None if is_unreadable else _undo(base, today, old, new)
    yield WrittenMove(new, *labels, *_place(today, old, new), undo, label=old.name)


def _written(side: Side) -> Hashable:
    """Return all that a root's own files say about its release."""
    pin = winning_pin(side.world, *side.root)
    lock = find_lock(side.world, *side.root)
    of_terragrunt = terragrunt_constraint(side.world, side.root.directory, side.session.unit(side.root))
    templates = template_folders(side.world, [side.root.directory]) if is_stack(side.world, side.root.directory) else ()
    folders = [folder for each in (side.root.directory, *templates) for folder in own_folders(*side.at(each))]
    return (
        side.root.tool,
        pin and tuple(spec.text for spec in (pin.spec, *pin.fallbacks)),
        lock and (lock.version, frozenset(lock.checksums.items())),
        of_terragrunt and of_terragrunt.spec.text,
        frozenset(each.constraint.text for folder in folders for each in folder.requirements),
    )


def _constraints(release: ReleaseSubject) -> list[VersionPlace]:
    return [place for place in release.places if place.form is Form.RELEASE_CONSTRAINT and place.is_own]


def _refuse_hidden_pin(base: Side, today: Side) -> None:
    """Raise TfwrapError if a variable keeps the release where it is, although the pin in the files has changed."""
    winner = winning_pin(today.world, *today.root)
    if winner is None or winner.path:
        return
    old, new = (next(file_pins(side.world, *side.root), None) for side in (base, today))
    if new and (old is None or old.spec.text != new.spec.text):
        raise TfwrapError(f"the pin changed to {new}, and {winner.source} overrides it on both sides; unset it")


def _has_tofu_files(side: Side) -> bool:
    return any(file.path.endswith((".tofu", ".tofu.json")) for folder in own_folders(*side) for file in folder.files)


def _undo(base: Side, today: Side, old: ReleaseSubject, new: ReleaseSubject) -> Rewrite:
    """The pins are taken back too, since the configuration may read them."""
    edits = constraints_undone(today, _constraints(old), _constraints(new))
    edited = {(path, edit.start) for path, edit in edits}
    refusing = [place for place in _constraints(new) if not place.allows(old.current)]
    edits += [
        replacing(today.world, place, NO_CONSTRAINT) for place in refusing if (place.path, place.start) not in edited
    ]
    pins = {place.path for release in (old, new) for place in release.places if place.form is Form.PIN and place.path}
    files = {path: base.world.read(path) for path in pins if base.world.read(path) != today.world.read(path)}
    return Rewrite(edits, files, release=Release(old.tool, old.current))


def _place(today: Side, old: ReleaseSubject, new: ReleaseSubject) -> tuple[str, int]:
    """Return the line that gives today's release: the lock's, a changed pin's, or else a changed constraint's."""
    if new.lock_path and not any(pin.spec.exact for pin in new.pins[:1]):
        return new.lock_path, line_of(today.world.text(new.lock_path) or "", new.tool.name, new.current)
    return first_changed(old.places, [place for place in new.places if place.is_own or place.form is Form.PIN])
