"""The current workspace's state, where it is a local file."""

import os
import re
from typing import Any

from tfwrap.base.versions import Version, parse_version
from tfwrap.base.world import World
from tfwrap.facts.invocation import Invocation
from tfwrap.language.tree import Configuration, data_folder

MAX_STATE_BYTES = 512 * 2**20


def local_state_path(config: Configuration, invocation: Invocation | None, world: World) -> str | None:
    """Where the state is, or would be. None when it is remote, or we cannot tell."""
    root = config.root.folder.path
    storage = config.root.folder.storage
    if config.root.folder.problems or (storage and (storage.type, storage.name) != ("backend", "local")):
        return None
    try:
        # What `init` recorded includes any -backend-config.
        recorded = (read_json(world, os.path.join(data_folder(world, root), "terraform.tfstate")) or {}).get("backend")
        workspace = current_workspace(world, root)
        settings = recorded["config"] if recorded else {}
        if recorded and recorded["type"] not in ("local", ""):
            return None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    if storage and not recorded:
        settings = {name: storage.literal(name) for name in storage.arguments}
    if storage and not all(isinstance(settings.get(name), str) for name in storage.arguments):
        return None
    if invocation and (named := invocation.values("state")):
        return os.path.join(root, named[-1])
    if workspace == "default":
        return os.path.join(root, settings.get("path") or "terraform.tfstate")
    return os.path.join(root, settings.get("workspace_dir") or "terraform.tfstate.d", workspace, "terraform.tfstate")


def current_workspace(world: World, root: str) -> str:
    chosen = world.read(os.path.join(data_folder(world, root), "environment")) or b""
    return world.env("TF_WORKSPACE") or os.fsdecode(chosen).strip() or "default"


def read_json(world: World, path: str) -> Any:
    data = world.read(path, MAX_STATE_BYTES)
    if not data:
        return None
    import json

    return json.loads(data)


def state_writer(path: str | None, world: World) -> Version | None:
    if path is None or not world.is_file(path):
        return None
    try:
        with open(path, "rb") as file:
            match = re.search(rb'"terraform_version"\s*:\s*"([\w.-]+)"', file.read(4096))
    except OSError:
        return None
    return parse_version(match[1].decode()) if match else None
