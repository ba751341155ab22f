"""The shims never change which tool runs a project."""

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import OPENTOFU, TERRAFORM, Tool
from tfwrap.base.world import World
from tfwrap.binaries.system import is_ours, on_path
from tfwrap.facts.history import recall
from tfwrap.facts.lock import find_lock
from tfwrap.facts.pins import VARIABLE, file_pins, is_user_wide, pins


def other_than(tool: Tool) -> Tool:
    return OPENTOFU if tool is TERRAFORM else TERRAFORM


def claim_on(world: World, tool: Tool, directory: str) -> str | None:
    """The project's own pin or lock for a tool, as it is shown. One that cannot be read still counts."""
    try:
        pin = next(file_pins(world, tool, directory), None)
        if pin and not is_user_wide(world, pin):
            return f"the pin {pin}"
    except TfwrapError as error:
        return f"a pin that cannot be read ({error})"
    lock = find_lock(world, tool, directory)
    if lock:
        return f"the lock {lock.version} ({world.shown(lock.path)})"
    return None


def claim_of_other_tool_alone(world: World, tool: Tool, directory: str) -> str | None:
    if claim_on(world, tool, directory):
        return None
    return claim_on(world, other_than(tool), directory)


def ran_without_tfwrap(world: World, tool: Tool) -> bool:
    """Whether the command would be found on PATH with the shims taken off it."""
    return not all(map(is_ours, on_path(world, tool)))


def wrong_tool(tool: Tool, claim: str) -> TfwrapError:
    other = other_than(tool)
    return TfwrapError(
        f"this project runs on {other.title}, by {claim}, so no {tool.title} release was chosen. "
        f"Run `{other.command}` (under Terragrunt, set TG_TF_PATH={other.command}), "
        f"or change tool with `tfwrap upgrade --switch-to {tool.name}`"
    )


def opentofu_is_wanted(world: World, directory: str) -> bool:
    """Whether anything but the shim says that OpenTofu is in use here.

    Terragrunt uses OpenTofu wherever `tofu -version` succeeds, so the shim alone must not make it succeed.
    """
    if ran_without_tfwrap(world, OPENTOFU):
        return True
    for pin in pins(world, OPENTOFU, directory):
        if not pin.path and pin.source != VARIABLE:
            return True
    if claim_on(world, TERRAFORM, directory):
        return False
    return bool(claim_on(world, OPENTOFU, directory) or recall(world, OPENTOFU, directory).release)
