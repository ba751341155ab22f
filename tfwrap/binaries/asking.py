"""Asking a binary for the state: with a time limit, no input, and no trace of the answer."""

import re
from collections.abc import Mapping, Sequence

from tfwrap.base.text import printable, without_credentials
from tfwrap.binaries.running import Programs, unattended
from tfwrap.facts.state import MAX_STATE_BYTES, Obstacle, State, StateUnavailable

STATE_SECONDS = 10.0


def _first_error(errors: bytes) -> str:
    text = re.sub(r"\x1b\[[0-9;]*m|[╷│╵]", "", errors.decode(errors="replace"))
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    headings = [line for line in lines if line.startswith("Error: ")]
    first = next(iter(headings + lines), "").removeprefix("Error: ")
    return printable(without_credentials(first))[:200]


def pull_state(
    binary: str,
    directory: str,
    environ: Mapping[str, str],
    seconds: float = STATE_SECONDS,
    *,
    chdir: Sequence[str] = (),
    options: Sequence[str] = (),
) -> State:
    """The current workspace's state, from any backend. It takes no lock. Raises StateUnavailable."""
    try:
        answer = Programs().run([binary, *chdir, "state", "pull", *options], directory, unattended(environ), seconds)
    except OSError as error:
        raise StateUnavailable(Obstacle.REFUSED, error.strerror or "") from None
    if answer.status is None:
        raise StateUnavailable(Obstacle.SLOW, f"{seconds:g} s; TFWRAP_STATE_TIMEOUT sets the limit")
    if answer.status != 0:
        raise StateUnavailable(Obstacle.REFUSED, _first_error(answer.errors))
    if len(answer.output) > MAX_STATE_BYTES:
        raise StateUnavailable(Obstacle.TOO_LARGE)
    # A backend's warnings are printed before the document, and the whole of an empty state is nothing.
    start = re.search(rb"^\{", answer.output, re.M)
    return State(answer.output[start.start() :] if start else answer.output, pulled=True)
