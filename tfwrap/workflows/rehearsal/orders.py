"""What a rehearsal and shim/rehearsed.py tell each other, through files."""

from typing import NamedTuple


class Orders(NamedTuple):
    """What the program that stands between Terragrunt and the binary needs to know."""

    binary: str
    other_units: dict[str, str]  # the binary for each unit that is only asked for its outputs
    workspace: str
    modules: str  # to reuse
    plan_path: str
    call_path: str  # where it writes the Call


class Call(NamedTuple):
    """How Terragrunt ran `init` for the unit."""

    folder: str
    workspace: str
    environ: dict[str, str]
