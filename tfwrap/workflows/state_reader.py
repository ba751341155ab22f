"""The real state, for one call: read when first needed, and at most once."""

from collections.abc import Callable

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import OPENTOFU
from tfwrap.binaries.store import Binary
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.state import Obstacle, State, StateUnavailable, local_state
from tfwrap.workflows.session import Root, Session


class StateReader:
    def __init__(
        self, session: Session, root: Root, invocation: Invocation | None, binary: Callable[[], Binary] | None
    ) -> None:
        """`binary` gives the chosen binary, and may download it. Without one, only a local file can be read."""
        self._session = session
        self._root = root
        self._invocation = invocation
        self._binary = binary
        self._outcome: State | StateUnavailable | None = None

    def read(self) -> State:
        """Raises StateUnavailable, whose text says why."""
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
        args = self._invocation.args if self._invocation else ()
        # Paths in the environment are read before -chdir takes effect, so start where the command does.
        chdir = [arg for arg in args if arg.startswith("-chdir=")][:1]
        start = world.cwd if chdir else self._root.directory
        options = self._variables(binary)
        return pull_state(binary.path, start, world.environ, self._seconds(), chdir=chdir, options=options)

    def _seconds(self) -> float:
        from tfwrap.binaries.asking import STATE_SECONDS

        setting = self._session.world.env("TFWRAP_STATE_TIMEOUT").strip()
        if not setting:
            return STATE_SECONDS
        if setting.isascii() and setting.replace(".", "", 1).isdigit() and 0 < float(setting) <= 86_400:
            return float(setting)
        complaint = f"TFWRAP_STATE_TIMEOUT is {setting!r}, not a number of seconds above 0; using {STATE_SECONDS:g}"
        self._session.complaints(self._root).append(complaint)
        return STATE_SECONDS

    def _variables(self, binary: Binary) -> list[str]:
        """From 1.8, OpenTofu's backend and encryption settings may come from variables."""
        if self._invocation is None or self._root.tool is not OPENTOFU or binary.version.line < (1, 8):
            return []
        options = []
        for flag in self._invocation.flags:
            if flag.name == "var" or (flag.name == "var-file" and self._can_be_read_twice(flag.setting)):
                options.append(f"-{flag.name}={flag.setting}")
        return options

    def _can_be_read_twice(self, path: str) -> bool:
        import os

        return self._session.world.is_file(os.path.join(self._root.directory, path))
