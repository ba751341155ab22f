"""Addresses for the shell's completion, which calls the shim with the line so far in COMP_LINE."""

import re
import shlex
from itertools import islice

from tfwrap.addresses.inventory import Inventory
from tfwrap.base.tools import Tool
from tfwrap.base.world import World
from tfwrap.facts.invocation import read_invocation
from tfwrap.language.tree import Loader
from tfwrap.objects.address import spell

_MAX_SEARCHED = 100_000
_LAST_WORD = re.compile(r"""(?:[^\s'"\\]|\\.?|'[^']*'?|"[^"]*"?)*$""", re.S)
_FLAGS = ("target", "replace", "exclude")
_TAKE_ONE_INSTANCE = ("taint", "untaint", "import", "state show")
_TAKE_ANY_ADDRESS = ("state list", "state rm", "state mv")


def complete(tool: Tool, world: World) -> list[str] | None:
    """Complete the address at the cursor, from a local state at most. None elsewhere, which is the binary's job."""
    line, point = world.env("COMP_LINE"), world.env("COMP_POINT")
    if point.isdigit():
        line = line[: int(point)]
    match = _LAST_WORD.search(line)
    typed = match.group() if match else ""
    try:
        before = shlex.split(line.removesuffix(typed))[1:]
    except ValueError:
        return None
    world = World({name: value for name, value in world.environ.items() if name != "COMP_LINE"}, world.cwd)
    invocation = read_invocation(before, world)

    flag = ""
    if typed.startswith("-"):
        flag, equals, typed = typed.lstrip("-").partition("=")
        if not equals or flag not in _FLAGS:
            return None
    elif before and before[-1].startswith("-"):
        flag = before[-1].lstrip("-")
    if flag not in _FLAGS and invocation.subcommand not in _TAKE_ONE_INSTANCE + _TAKE_ANY_ADDRESS:
        return None

    is_quoted = typed.startswith("'")
    start = typed.strip("'") if is_quoted else re.sub(r"\\(.)", r"\1", typed)
    wants_instance = flag == "replace" or invocation.subcommand in _TAKE_ONE_INSTANCE
    inventory = Inventory(world, Loader(world).load(tool, invocation.directory), invocation)
    choices = []
    for found in islice(inventory.everything.walk(), _MAX_SEARCHED):
        text = spell(found.address)
        if text.startswith(start) and (found.is_resource_instance or not wants_instance):
            choices.append(_for_shell(text, is_quoted=is_quoted))
    return choices


def _for_shell(text: str, *, is_quoted: bool) -> str:
    if is_quoted:
        return text.replace("'", "'\\''")
    return re.sub(r"[^\w.-]", r"\\\g<0>", text)
