"""Whether a release can use a root's state, and whether others can read the state that it writes."""

from collections.abc import Iterator, Sequence

from tfwrap.assessment.assessments import ReadingRoot
from tfwrap.assessment.reasons import Proof, Reason, ReasonKind, Weight
from tfwrap.assessment.views import View
from tfwrap.base.world import World
from tfwrap.facts import state_formats
from tfwrap.facts.state import local_state_path, state_writer
from tfwrap.facts.state_formats import Contents, Release
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.session import Root
from tfwrap.selection.objections import older_than_state

_LAST_STOP = (0, 13)


class StateCheck:
    """The states of one root, in these workspaces."""

    def __init__(self, rehearser: Rehearser, root: Root, workspaces: Sequence[str]) -> None:
        world = rehearser.session.world
        name = world.shown(root.directory)
        self._state = "the state" if name == "." else f"the state of {name}"
        paths = [_local_path(rehearser, root, workspace) for workspace in workspaces]
        self._is_remote = paths[0] is None
        self._writers = list(filter(None, [state_writer(path, world) for path in set(paths)]))

    def reasons(self, old: Release, new: Release) -> Iterator[Reason]:
        oldest = min([old.version, *self._writers], key=lambda writer: writer.core)
        if line := state_formats.line_to_apply_first(Release(old.tool, oldest), new.version):
            yield Reason(ReasonKind.MUST_APPLY_FIRST, Weight.FAULT, self._must_apply(line), apply_first=line)
        elif old.version.line == _LAST_STOP < new.version.line and self._is_remote:
            text = f"{self._must_apply(_LAST_STOP)}, and no plan has shown that one has; if you know, use `--to V`"
            yield Reason(ReasonKind.MUST_APPLY_FIRST, Weight.CAUTION, text, "", None, Proof.PLAN, _LAST_STOP)
        for writer in self._writers if old.tool == new.tool else ():
            if objection := older_than_state(new.version, writer):
                yield Reason(ReasonKind.OLDER_THAN_STATE, Weight.FAULT, str(objection))

    def _must_apply(self, line: tuple[int, int]) -> str:
        major, minor = line
        return f"cannot use {self._state} until a {major}.{minor} release has applied to it"


def _local_path(rehearser: Rehearser, root: Root, workspace: str) -> str | None:
    session, settings = rehearser.session, rehearser.settings(root)
    if settings.through_terragrunt:
        unit = session.unit(root)
        return unit.local_state_path if unit else None
    world = World({**session.world.environ, "TF_WORKSPACE": workspace}, session.world.cwd)
    return local_state_path(session.configuration(root), settings.plan(workspace), world)


def contents_in(view: View) -> Contents:
    """Return what the new release will put in the state, of any unit of a stack."""
    each = [state_formats.contents_of(config) for config in view.configs]
    return Contents(*map(any, zip(*each, strict=True)))


def check_readers(readers: Sequence[ReadingRoot], old: Release, new: Release, contents: Contents) -> Iterator[Reason]:
    for reader in readers:
        problem = state_formats.cannot_read_outputs(reader.release, new, contents)
        # One that cannot read the state now does not depend on it.
        if problem and not state_formats.cannot_read_outputs(reader.release, old, contents):
            cure = state_formats.first_tolerant(reader.release.version)
            text = (
                f"writes a state that {reader.release} cannot read ({problem.value}), and {reader.root} "
                f"{'reads' if reader.certain else 'may read'} it on that release; first upgrade {reader.root} to "
                f"{cure} or later"
            )
            yield Reason(ReasonKind.READER_CANNOT_READ, Weight.FAULT if reader.certain else Weight.CAUTION, text)
