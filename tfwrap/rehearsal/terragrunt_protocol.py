"""What a rehearsal and shim/rehearsed.py, which stands between Terragrunt and the binary, tell each other."""

from typing import NamedTuple

OWN_INIT = "-tfwrap-rehearsed"  # marks the unit's own `init` among those of its dependencies; the binary never gets it
# In a working folder, it puts an empty local state in place of the backend. Of override files, the last by name wins.
EMPTY_STATE_FILE = "~tfwrap_override.tf"


class Orders(NamedTuple):
    binary: str
    tool: str
    copy_top: str
    unit: str  # its real folder
    moving_units: list[str]  # the dependencies that run `binary` too
    private: str  # a folder for what passes between the two
    workspace: str
    modules: str
    providers: dict[str, str]
    data_name: str  # of the data folder in which those modules were installed
    plan_path: str
    call_path: str  # where the Call is written


class BinaryCall(NamedTuple):
    """How Terragrunt ran `init` for the unit."""

    folder: str
    forced_workspace: str  # that the unit's own settings select, if they do
    environ: dict[str, str]
    variable_flags: list[str]  # each -var and -var-file, which a module's source may need in any command
