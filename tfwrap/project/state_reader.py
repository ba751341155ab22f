"""The real state, for one call: read when first needed, and at most once."""

import os
from collections.abc import Callable

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import OPENTOFU
from tfwrap.binaries.store import Binary
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.state import Obstacle, State, StateUnavailable, local_state
from tfwrap.project.session import Root, Session


class StateReader:
    def __init__(
        self, session: Session, root: Root, invocation: Invocation | None, binary: Callable[[], Binary] | None
    ) -> None:
        """Prepare to read a root's state. `binary` may download the binary; without it only a local file is read."""
        self._session = session
        self._root = root
        self._invocation = invocation
        self._binary = binary
        self._outcome: State | StateUnavailable | None = None

    def read(self) -> State:
        """Return the state, or raise StateUnavailable, whose text says why."""
        if self._outcome is None:
            try:
                self._outcome = self._fetch()
            except StateUnavailable as error:
                self._outcome = error
        if isinstance(self._outcome, StateUnavailable):
            raise self._outcome
        return self._outcome

    def _fetch(self) -> State:
        config = self._session.configuration(self._root, self._invocation)
        state = local_state(config, self._invocation, self._session.world)
        if state is None:
            return self._pull(Obstacle.NOT_LOCAL)
        if not state.encrypted:
            return state
        if self._invocation and self._invocation.values("state"):
            raise StateUnavailable(Obstacle.ENCRYPTED)  # `state pull` has no -state, so it would give another state
        return self._pull(Obstacle.ENCRYPTED)

    def _pull(self, without_binary: Obstacle) -> State:
        if self._binary is None:
            raise StateUnavailable(without_binary)
        from tfwrap.binaries.asking import pull_state

        world = self._session.world
        world.repeatable = False  # no file here changes when a remote state does
        try:
            binary = self._binary()
        except TfwrapError as error:
            raise StateUnavailable(Obstacle.REFUSED, str(error)) from None
        # Paths in the environment are read before -chdir takes effect, so start where the command does.
        chdir = self._invocation.chdir_words if self._invocation else ()
        start = world.cwd if chdir else self._root.directory
        seconds = self._session.settings(self._root).state_timeout
        return pull_state(binary.path, start, world.environ, seconds, chdir=chdir, options=self._variables(binary))

    def _variables(self, binary: Binary) -> list[str]:
        """Return the variable flags to pass on. From 1.8, OpenTofu's backend and encryption settings may use them."""
        if self._invocation is None or self._root.tool is not OPENTOFU or binary.version.line < (1, 8):
            return []
        options = []
        for flag in self._invocation.flags:
            if flag.name == "var" or (flag.name == "var-file" and self._can_be_read_twice(flag.setting)):
                options.append(f"-{flag.name}={flag.setting}")
        return options

    def _can_be_read_twice(self, path: str) -> bool:
        return self._session.world.is_file(os.path.join(self._root.directory, path))
