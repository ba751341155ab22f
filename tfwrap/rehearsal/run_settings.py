"""How one root is initialised and planned."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.world import World
from tfwrap.facts.invocation import Invocation, read_invocation
from tfwrap.facts.rehearsal_flags import without_state_flags
from tfwrap.language.blocks import Block
from tfwrap.rehearsal.failures import Secrets


class RootKind(Enum):
    PLAIN = auto()
    UNIT = auto()  # of Terragrunt
    STACK = auto()  # a terragrunt.stack.hcl, which stands for the units that it generates


class RunSettings(NamedTuple):
    world: World
    directory: str
    kind: RootKind
    init_flags: Sequence[str]
    plan_flags: Sequence[str]
    workspaces: Sequence[str]  # none means all that the backend lists
    seconds: float  # for each command
    storage: Block | None  # the `backend` or `cloud` block
    runs_remotely: bool
    secrets: Secrets
    stand_ins: Mapping[str, bytes] = {}  # files that every variant gets, by real path
    from_empty: bool = False  # the state is an empty one, in place of the backend's

    @property
    def through_terragrunt(self) -> bool:
        return self.kind is not RootKind.PLAIN

    def init(self, workspace: str) -> Invocation:
        return self._invocation("init", self.init_flags, workspace)

    def plan(self, workspace: str) -> Invocation:
        return self._invocation("plan", self.plan_flags, workspace)

    def _invocation(self, command: str, flags: Sequence[str], workspace: str) -> Invocation:
        words = [word.replace("{workspace}", workspace) for word in flags]
        invocation = read_invocation([command, *words], self.world, self.directory)
        if invocation.subcommand != command:
            raise TfwrapError(f"TF_CLI_ARGS turns `{command}` into a request for help or for the version; unset it")
        return without_state_flags(invocation) if self.from_empty else invocation
