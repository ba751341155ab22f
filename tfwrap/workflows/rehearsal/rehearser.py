"""Making rehearsals for roots: the binaries that they need, and the right kind of side."""

import threading
from collections.abc import Sequence
from functools import partial

from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version
from tfwrap.facts.lock import find_lock
from tfwrap.workflows.choosing import choose_release
from tfwrap.workflows.rehearsal.failures import Failure, Step
from tfwrap.workflows.rehearsal.script import Script
from tfwrap.workflows.rehearsal.side import Overlay, Program, Side
from tfwrap.workflows.rehearsal.terragrunt import TerragruntSide
from tfwrap.workflows.rehearsal.trials import Rehearsal
from tfwrap.workflows.rehearsal.workshop import Workshop
from tfwrap.workflows.session import Root, Session


class Rehearser:
    def __init__(self, session: Session, workshop: Workshop) -> None:
        self.session = session
        self.workshop = workshop
        self.using_session = threading.RLock()  # a Session is not made for threads

    def program(self, root: Root, version: Version) -> Program:
        """It is downloaded and verified if need be."""
        with self.using_session:
            binary = self.session.releases(root).install(version, find_lock(self.session.world, *root))
        return Program(root.tool, version, binary.path)

    def side(self, script: Script, program: Program, overlay: Overlay) -> Side:
        if not script.units:
            return Side(self.workshop, script, program, overlay)
        _, *needed = script.units
        others = {unit.directory: self._binary_of(Root(script.root.tool, unit.directory), program) for unit in needed}
        return TerragruntSide(self.workshop, script, program, overlay, others)

    def _binary_of(self, root: Root, otherwise: Program) -> str:
        """A unit that is only asked for its outputs stays on its own release, as it does under the shims."""
        try:
            with self.using_session:
                return self.program(root, choose_release(self.session, root).version).path
        except TfwrapError:
            return otherwise.path

    def rehearsals(self, scripts: Sequence[Script], current: Version) -> list[Rehearsal]:
        """`scripts` are those of one root. `validate` is the same in each workspace, so only one repeats it."""
        program: Program | Failure
        try:
            program = self.program(scripts[0].root, current)
        except TfwrapError as error:
            program = Failure(Step.INSTALL, str(error))
        made: list[Rehearsal] = []
        for script in scripts:
            made.append(Rehearsal(script, program, partial(self.side, script), repeats=not made))
        return made
