"""One type for every place where a backend's settings are written."""

from enum import Enum
from typing import NamedTuple

from tfwrap.language.blocks import Argument, Block, File
from tfwrap.language.evaluate import Scope


class Container(Enum):
    BLOCK = "block"  # `backend "s3" { ... }`
    FILE = "file"  # one that `-backend-config` names, or a `*.tfbackend` beside the root module
    FLAG = "flag"  # `-backend-config=key=value`
    RECORDED = "recorded"  # what an earlier `init` kept in the data directory
    REMOTE_STATE = "remote state"  # an object that is, or is merged into, a `terraform_remote_state`'s `config`
    TERRAGRUNT = "terragrunt"  # likewise for the `config` of Terragrunt's `remote_state`
    TERRAGRUNT_GENERATE = "terragrunt generate"  # a `backend` block in the heredoc of Terragrunt's `generate`

    @property
    def is_in_a_file(self) -> bool:
        """Whether the settings stand in a real file. If not, their file was made up, and its offsets mean nothing."""
        return self not in (Container.FLAG, Container.RECORDED)


class BackendSettings(NamedTuple):
    """Settings that are written together."""

    container: Container
    body: Block  # reads as a `backend` block whatever the container, and spans the block, the object or the file
    scope: Scope  # of its references

    @property
    def backend(self) -> str:
        """The backend's type, such as `s3`."""
        return self.body.name

    @property
    def file(self) -> File:
        return self.body.file

    @property
    def settings(self) -> dict[str, Argument]:
        """The arguments by name, each with its place in the file."""
        return self.body.arguments


class BackendUse(NamedTuple):
    """All the settings that one backend is started with. A later part overrides an earlier one."""

    parts: tuple[BackendSettings, ...]
    complete: bool  # False if it has more settings, which could not be found
    reader: tuple[Block, Scope] | None = None  # the `terraform_remote_state`; None for the root module's own backend
