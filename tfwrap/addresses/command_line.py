"""Putting new words into a command, within what the system can pass to a program."""

import os
import shlex
import sys
from collections.abc import Mapping, Sequence

from tfwrap.facts.invocation import Word

_MAX_IN_VARIABLE = 20_000  # characters of new words. Linux limits each variable to 128 KiB, and Windows to less.
_WINDOWS_LIMIT = 32_767  # characters, of the arguments alone
_POINTER_BYTES = 8
_MARGIN = 4096  # for the binary's path


def edited(
    args: Sequence[str], environ: dict[str, str], edits: dict[Word, list[str]], flags_start: int = 1
) -> list[int | str]:
    """Applies the edits to `environ`, and gives the arguments, with an index for each that is unchanged.

    `flags_start` is the index after the subcommand, which is where the binary puts the words of a variable.
    """
    moved: list[str] = []
    for word in sorted(edits, reverse=True):
        if not word.variable:
            continue
        replacement = shlex.join(edits[word])
        if len(replacement) > _MAX_IN_VARIABLE and replacement.lstrip("'").startswith("-"):
            moved, replacement = edits[word] + moved, ""
        value = environ[word.variable]
        environ[word.variable] = value[: word.start] + replacement + value[word.end :]
    changed = {word.start: words for word, words in edits.items() if not word.variable}
    result: list[int | str] = [] if flags_start else [*moved]
    for index in range(len(args)):
        result += changed.get(index, [index])
        if index == flags_start - 1:
            result += moved
    return result


def room_left(args: Sequence[str], environ: Mapping[str, str]) -> int:
    """Return how many more bytes the command line may take. Below zero, the binary could not be started."""
    if sys.platform == "win32":
        import subprocess

        return _WINDOWS_LIMIT - _MARGIN - len(subprocess.list2cmdline(args))
    strings = [*args, *(f"{name}={value}" for name, value in environ.items())]
    used = sum(len(os.fsencode(text)) + 1 + _POINTER_BYTES for text in strings)
    return os.sysconf("SC_ARG_MAX") - _MARGIN - used
