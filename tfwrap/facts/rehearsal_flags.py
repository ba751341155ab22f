"""The flags that a rehearsal may pass on. A flag that is not known to be harmless never reaches the binary."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from tfwrap.base.errors import UsageError
from tfwrap.base.world import World
from tfwrap.facts.invocation import Flag, Invocation, read_invocation

_PASSED = {
    "init": "backend backend-config get-plugins plugin-dir test-directory var var-file verify-plugins".split(),
    "plan": (
        "destroy exclude exclude-file parallelism refresh refresh-only replace state target target-file var var-file"
    ).split(),
}
# People have these in their usual commands. A rehearsal decides each of them itself.
_OVERRULED = (
    "compact-warnings concise detailed-exitcode input json lock lock-timeout lockfile no-color reconfigure".split()
)
NARROWING_FLAGS = ("target", "target-file", "exclude", "exclude-file", "destroy", "refresh-only")
_ABOUT_THE_STATE = ("backend", "backend-config", "destroy", "refresh-only", "replace", "state")


class Flags(NamedTuple):
    """What is passed to one command."""

    args: tuple[str, ...] = ()
    environ: tuple[tuple[str, str], ...] = ()  # what came from TF_CLI_ARGS stays out of the list of processes


def check_flags(command: str, words: Sequence[str], source: str) -> None:
    """For flags that were written for the rehearsal. Only names are shown, since a value may be secret."""
    invocation = read_invocation([command, *words], World({}, "."))
    if invocation.subcommand != command:
        raise UsageError(f"{source}: a rehearsal cannot pass -help or -version to `{command}`")
    for flag in invocation.flags:
        if flag.name not in _PASSED[command] and flag.name not in _OVERRULED:
            allowed = ", ".join(f"-{name}" for name in _PASSED[command])
            raise UsageError(
                f"{source}: a rehearsal changes nothing, so it does not pass -{flag.name[:40]} to `{command}`; "
                f"it passes {allowed}"
            )
    if invocation.operands:
        raise UsageError(f"{source}: `{command}` takes only flags here, such as -var-file=prod.tfvars")


def harmless_flags(invocation: Invocation) -> Flags:
    """The flags of an `init` or a `plan` that are safe. The rest are dropped."""
    typed = []
    inherited = []
    for flag in invocation.flags:
        if flag.name not in _PASSED[invocation.subcommand]:
            continue
        if flag.words[0].variable:
            inherited.append(_as_one_word(flag))
        else:
            typed.append(_as_one_word(flag))
    if not inherited:
        return Flags(tuple(typed))
    return Flags(tuple(typed), ((f"TF_CLI_ARGS_{invocation.subcommand}", shlex.join(inherited)),))


def variable_flags(invocation: Invocation) -> list[str]:
    return [_as_one_word(flag) for flag in invocation.flags if flag.name in ("var", "var-file")]


def without_state_flags(invocation: Invocation) -> Invocation:
    """Drop the flags that say where the real state is, or that mean nothing for an empty one."""
    return invocation._replace(flags=tuple(flag for flag in invocation.flags if flag.name not in _ABOUT_THE_STATE))


def _as_one_word(flag: Flag) -> str:
    """A value that stood alone could be taken for a flag by a release that reads the line differently."""
    if flag.value is None:
        return f"-{flag.name}"
    return f"-{flag.name}={flag.value}"
