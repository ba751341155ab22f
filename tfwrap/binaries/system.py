"""The real binaries on PATH. Another manager's shim is never run: it may download a release with no signature."""

import os
import re
from collections.abc import Iterator

from tfwrap.base import cache
from tfwrap.base.tools import TOOLS, Tool
from tfwrap.base.versions import Version, parse_version
from tfwrap.base.world import World
from tfwrap.facts.managers import EXE, is_program, path_folders

PROBING = "TFWRAP_PROBING"  # set while a binary is asked its version, so a wrapper that leads back to us gives up
_MANAGERS = "tfwrap|tfenv|tofuenv|tenv|tfswitch|tfvm|asdf|mise|rtx|aqua|proto|pkgx|vfox|hermit|dotslash"
# The name of a function that every Terraform and OpenTofu has. Go keeps such names even in a stripped binary.
_IN_EVERY_RELEASE = b"/command.(*ApplyCommand)"
_LONGEST_SCRIPT = 2**20


def on_path(world: World, tool: Tool) -> Iterator[str]:
    for folder in path_folders(world):
        path = os.path.join(folder, tool.command + EXE)
        if is_program(world, path):
            yield path


def system_binaries(world: World, tool: Tool) -> Iterator[tuple[Version, str]]:
    for path in _unwrapped_on_path(world, tool):
        identity = identify(world, path)
        if identity is not None:
            its_tool, version = identity
            if its_tool is tool:
                yield version, path


def _unwrapped_on_path(world: World, tool: Tool) -> Iterator[str]:
    """GitHub's setup-terraform and setup-opentofu rename the binary to NAME-bin, and put a script in its place."""
    for folder in path_folders(world):
        stem = os.path.join(folder, tool.command)
        if world.is_file(stem) and is_program(world, f"{stem}-bin{EXE}") and _starts_as_script(stem):
            yield f"{stem}-bin{EXE}"
        elif is_program(world, stem + EXE):
            yield stem + EXE


def _starts_as_script(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return file.read(2) == b"#!"
    except OSError:
        return False


def is_ours(path: str) -> bool:
    return re.search(rb"from tfwrap\.(warm|__main__) import", _small_file(path)) is not None


def is_managers_script(path: str) -> bool:
    """True if a script mentions any version manager, since each has written its shim in several ways."""
    content = _small_file(path)
    if not content.startswith(b"#!"):
        return False
    if os.path.basename(os.path.dirname(os.path.realpath(path))) == "shims":
        return True
    return re.search(rf"(?<![a-z0-9])({_MANAGERS})(?![a-z0-9])".encode(), content, re.I) is not None


def is_shim(path: str) -> bool:
    """True if a program is a version manager's shim. A compiled one is, unless it holds Terraform's own code."""
    if _is_script(path):
        return is_managers_script(path)
    import mmap

    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return content.rfind(_IN_EVERY_RELEASE) < 0
    except (OSError, ValueError):
        return True


def identify(world: World, path: str) -> tuple[Tool, Version] | None:
    """What a binary says it is. It is asked once for as long as the file stays the same; a shim, never."""
    title, _, number = _answer(world, path).partition(" ")
    version = parse_version(number)
    for tool in TOOLS:
        if version and tool.title == title:
            return tool, version
    return None


def _answer(world: World, path: str) -> str:
    signature = world.signature(path)
    if _is_script(path):
        if is_managers_script(path) or _leads_to_a_shim(world, path):
            return ""
        world.repeatable = False  # a script may run something else tomorrow
        return _ask(world, path) or ""
    stored_signature, stored_answer = cache.get(world, "programs", path) or (None, "")
    if stored_signature == signature:
        return str(stored_answer)
    answer = "" if is_shim(path) else _ask(world, path)
    if answer is None:
        world.repeatable = False
        return ""
    cache.put(world, "programs", path, (signature, answer))
    return answer


def _ask(world: World, path: str) -> str | None:
    from tfwrap.binaries.running import Programs, unattended

    environ = unattended(world.environ) | {PROBING: "1"}
    try:
        # Away from the project, whose files `version` would otherwise read.
        output = Programs().run([path, "version"], os.sep, environ, seconds=20).output
    except OSError:
        return None
    match = re.search(rb"^(?:Terraform|OpenTofu) v[\w.-]+", output, re.M)
    return match[0].decode() if match else None


def _leads_to_a_shim(world: World, script: str) -> bool:
    """True if a wrapper script may call a manager's shim: the next program of its name, or one that it names."""
    named = re.findall(rb"(?<![\w$}])/[\w./+-]+/(?:terraform|tofu)\b", _small_file(script))
    others = [path for tool in TOOLS for path in on_path(world, tool)]
    others += [path for path in map(os.fsdecode, named) if is_program(world, path)]
    return any(is_shim(path) and not is_ours(path) for path in others)


def _is_script(path: str) -> bool:
    return _small_file(path).startswith(b"#!")


def _small_file(path: str) -> bytes:
    """The content of a file that is small enough to be a script or a launcher."""
    try:
        if os.path.getsize(path) > _LONGEST_SCRIPT:
            return b""
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""
