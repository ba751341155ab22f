"""Which releases can read the state that another writes."""

from enum import Enum
from typing import NamedTuple

from tfwrap.base.tools import OPENTOFU, TERRAFORM, Tool
from tfwrap.base.versions import Version, within
from tfwrap.language.tree import Configuration

# Each of these lines converts the state, and the next reads only what it has converted.
_MUST_APPLY = ((0, 12), (0, 13))
# They read a later release's outputs through terraform_remote_state, though they cannot take over its state.
_READ_LATER_OUTPUTS = (">= 0.11.14, < 0.12.0", ">= 0.12.30, < 0.13.0", ">= 0.13.6")
# They fail on a kind of check result that they do not know.
_FAIL_ON_CHECK_BLOCKS = (">= 1.3.0, < 1.3.10", ">= 1.4.0, < 1.4.7")
_FAIL_ON_VALIDATIONS = (*_FAIL_ON_CHECK_BLOCKS, ">= 1.5.0, < 1.5.7")
_WRITE_VALIDATIONS = (">= 1.6.0, < 1.6.2", ">= 1.7.0")
_TOLERANT_PATCHES = {(0, 11): 14, (0, 12): 30, (0, 13): 6, (1, 3): 10, (1, 4): 7, (1, 5): 7}


class Release(NamedTuple):
    tool: Tool
    version: Version

    def __str__(self) -> str:
        return f"{self.tool.title} {self.version}"


class Incompatibility(Enum):
    """Why a release cannot read a state. The value finishes "it cannot read the state, because ..."."""

    NEWER_WRITER = "it refuses a state from any later release"
    CHECK_BLOCKS = "the state will hold the results of check blocks"
    VALIDATIONS = "the state will hold the results of variable validations"


class Contents(NamedTuple):
    """What a configuration puts in its state that some releases cannot read."""

    check_blocks: bool
    validations: bool


def contents_of(config: Configuration) -> Contents:
    """Tell what a configuration puts in its state. A module that is not installed may have either."""
    check_blocks = validations = bool(config.unknown_calls)
    for folder in config.folders:
        check_blocks |= bool(folder.of("check"))
        validations |= any(block.children("validation") for block in folder.of("variable"))
    return Contents(check_blocks, validations)


def cannot_take_over(reader: Release, writer: Release, contents: Contents) -> Incompatibility | None:
    """Why `reader` cannot plan with a state that `writer` has applied to."""
    if reader.tool == OPENTOFU:
        return None
    if reader.version.line < (0, 14) and writer.version.core > reader.version.core:
        return Incompatibility.NEWER_WRITER
    writes_validations = writer.tool == OPENTOFU or within(writer.version, _WRITE_VALIDATIONS)
    if contents.validations and writes_validations and within(reader.version, _FAIL_ON_VALIDATIONS):
        return Incompatibility.VALIDATIONS
    if contents.check_blocks and writer.version.line >= (1, 5) and within(reader.version, _FAIL_ON_CHECK_BLOCKS):
        return Incompatibility.CHECK_BLOCKS
    return None


def cannot_read_outputs(reader: Release, writer: Release, contents: Contents) -> Incompatibility | None:
    """Why `reader` cannot use `terraform_remote_state` on a state that `writer` has applied to."""
    problem = cannot_take_over(reader, writer, contents)
    if problem is Incompatibility.NEWER_WRITER and within(reader.version, _READ_LATER_OUTPUTS):
        return None
    return problem


def first_tolerant(reader: Version) -> Version:
    """The nearest release that reads the outputs in any later state."""
    line = max(reader.line, min(_TOLERANT_PATCHES))
    return Version(*line, _TOLERANT_PATCHES[line])


def line_to_apply_first(writer: Release, target: Version) -> tuple[int, int] | None:
    """The line that must apply to the state of `writer` before `target` can use it."""
    for line in _MUST_APPLY:
        if writer.tool == TERRAFORM and writer.version.line < line < target.line:
            return line
    return None


def must_apply_before_leaving(version: Version) -> bool:
    return version.line in _MUST_APPLY
