"""TFWRAP_DEBUG: each decision, and each fault that tfwrap survives. An entry point says where the lines go."""

from collections.abc import Callable

VARIABLE = "TFWRAP_DEBUG"
_writers: list[Callable[[str], None]] = []


def send_to(writer: Callable[[str], None]) -> None:
    _writers[:] = [writer]


def log(text: str) -> None:
    """Write to the debug log. The text must hold no variable's value, no typed argument and no credentials."""
    for write in _writers:
        write(text)


def fault(error: BaseException) -> None:
    """Log where an exception came from. The exception's own message is left out, since it may quote a secret."""
    if not _writers:
        return
    import traceback

    log(f"{type(error).__name__} was raised here (most recent call last):")
    for frame in traceback.format_tb(error.__traceback__):
        for line in frame.splitlines():
            log(line)
