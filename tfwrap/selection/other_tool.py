"""The shims never change which tool runs a project."""

import os
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import OPENTOFU, TERRAFORM, Tool
from tfwrap.base.world import World
from tfwrap.binaries.system import is_ours, on_path
from tfwrap.facts.history import recall
from tfwrap.facts.lock import find_lock
from tfwrap.facts.pins import VARIABLE, file_pins, is_user_wide, pins


def other_than(tool: Tool) -> Tool:
    return OPENTOFU if tool is TERRAFORM else TERRAFORM


class Claim(NamedTuple):
    """A project's own pin or lock for a tool."""

    distance: int  # how many folders up it is
    shown: str


def claim_on(world: World, tool: Tool, directory: str) -> Claim | None:
    """Returns the nearer of the tool's pin and its lock. A pin that cannot be read still counts."""
    folders = world.project_folders(directory)
    claims = []
    try:
        pin = next(file_pins(world, tool, directory), None)
        if pin and not is_user_wide(world, pin):
            claims.append(Claim(_distance(folders, pin.path), f"the pin {pin}"))
    except TfwrapError as error:
        paths = [os.path.join(folder, tool.pin_file) for folder in folders]
        nearest = next(filter(world.is_file, paths), "")
        claims.append(Claim(_distance(folders, nearest), f"a pin that cannot be read ({error})"))
    if lock := find_lock(world, tool, directory):
        claims.append(Claim(_distance(folders, lock.path), f"the lock {lock.version} ({world.shown(lock.path)})"))
    return min(claims, key=lambda claim: claim.distance, default=None)


def _distance(folders: list[str], path: str) -> int:
    holding = (index for index, folder in enumerate(folders) if path.startswith(os.path.join(folder, "")))
    return next(holding, len(folders))


def nearer_claim_of_other_tool(world: World, tool: Tool, directory: str) -> Claim | None:
    """Returns the other tool's claim, if this tool has none as near."""
    own = claim_on(world, tool, directory)
    if own and own.distance == 0:
        return None
    other = claim_on(world, other_than(tool), directory)
    return other if other and (own is None or other.distance < own.distance) else None


def ran_without_tfwrap(world: World, tool: Tool) -> bool:
    """Whether the command would be found on PATH with the shims taken off it."""
    return not all(map(is_ours, on_path(world, tool)))


def wrong_tool(tool: Tool, claim: Claim) -> TfwrapError:
    other = other_than(tool)
    return TfwrapError(
        f"this project runs on {other.title}, by {claim.shown}, so no {tool.title} release was chosen. "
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
        return nearer_claim_of_other_tool(world, TERRAFORM, directory) is not None
    return bool(claim_on(world, OPENTOFU, directory) or recall(world, OPENTOFU, directory).release)
