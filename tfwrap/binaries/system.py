"""The real binaries on PATH."""

import os
import re
from collections.abc import Iterator

from tfwrap.base import cache
from tfwrap.base.tools import TOOLS, Tool
from tfwrap.base.versions import Version, parse_version
from tfwrap.base.world import World
from tfwrap.facts.managers import EXE, is_program, path_folders

PROBING = "TFWRAP_PROBING"  # set while a binary is asked its version, so a wrapper that leads back to us gives up
_MANAGER_SCRIPT = re.compile(rb'\b(tfwrap|tfenv|tofuenv|tenv|asdf|mise)"? +(exec|x|call|terraform|tofu)\b')
_MULTI_CALL = ("mise", "rtx", "snap", "aqua-proxy", "tfwrap", "proto-shim")
_SMALLEST_REAL = 30 * 2**20


def on_path(world: World, tool: Tool) -> Iterator[str]:
    paths = (os.path.join(folder, tool.command + EXE) for folder in path_folders(world))
    return (path for path in paths if is_program(world, path))


def _start_of(path: str) -> bytes:
    """Enough of a small program to tell what it is. Every real binary is large."""
    try:
        with open(path, "rb") as file:
            return file.read(2**18) if os.path.getsize(path) < _SMALLEST_REAL else b""
    except OSError:
        return b""


def is_ours(path: str) -> bool:
    return re.search(rb"from tfwrap\.(warm|__main__) import", _start_of(path)) is not None


def is_shim(world: World, path: str) -> bool:
    folder, name = os.path.split(os.path.realpath(path))
    if name.removesuffix(EXE) in _MULTI_CALL or is_ours(path):
        return True
    if (content := _start_of(path)).startswith(b"#!"):
        return _MANAGER_SCRIPT.search(content) is not None
    return bool(content) and world.is_file(os.path.join(folder, "tenv" + EXE))


def identify(world: World, path: str) -> tuple[Tool, Version] | None:
    """What a binary says it is. It is asked once for as long as the file stays the same."""
    signature = world.signature(path)
    known = cache.get(world, "binaries", path)
    if known and known[0] == signature:
        answer = known[1]
    elif answer := _ask(world, path):
        if _start_of(path).startswith(b"#!"):
            world.repeatable = False  # a script may run something else tomorrow
        else:
            cache.put(world, "binaries", path, (signature, answer))
    title, _, number = answer.partition(" ")
    version = parse_version(number)
    return next(((tool, version) for tool in TOOLS if tool.title == title and version), None)


def _ask(world: World, path: str) -> str:
    import subprocess

    environ = {name: value for name, value in world.environ.items() if not name.startswith(("TF_", "COMP_"))}
    environ |= {"CHECKPOINT_DISABLE": "1", PROBING: "1"}
    try:
        # Away from the project, whose files `version` would otherwise read.
        output = subprocess.run(
            [path, "version"], cwd=os.sep, env=environ, stdin=subprocess.DEVNULL, capture_output=True, timeout=20
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        world.repeatable = False
        return ""
    match = re.search(rb"^(?:Terraform|OpenTofu) v[\w.-]+", output, re.M)
    return match[0].decode() if match else ""


def system_binaries(world: World, tool: Tool) -> Iterator[tuple[Version, str]]:
    for path in on_path(world, tool):
        if not is_shim(world, path) and (identity := identify(world, path)) and identity[0] is tool:
            yield identity[1], path
