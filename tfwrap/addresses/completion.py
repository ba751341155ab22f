"""Addresses for the shell's completion, which calls the shim with the line so far in COMP_LINE."""

import re
import shlex
from itertools import islice

from tfwrap.addresses.arguments import judge_for
from tfwrap.addresses.grammar import spell
from tfwrap.addresses.readings import look_up
from tfwrap.base.tools import Tool
from tfwrap.base.world import World
from tfwrap.facts.invocation import read_invocation
from tfwrap.language.tree import Loader

_MAX_SEARCHED = 100_000
_LAST_WORD = re.compile(r"""(?:[^\s'"\\]|\\.?|'[^']*'?|"[^"]*"?)*$""", re.S)
_WITH_OPERANDS = ("taint", "untaint", "import", "state list", "state show", "state rm", "state mv")


def complete(tool: Tool, world: World) -> list[str] | None:
    """None unless the cursor is on an address; the binary completes the rest."""
    line, point = world.env("COMP_LINE"), world.env("COMP_POINT")
    line = line[: int(point)] if point.isdigit() else line
    last = match[0] if (match := _LAST_WORD.search(line)) else ""
    try:
        before = shlex.split(line[: len(line) - len(last)])[1:]
    except ValueError:
        return None
    world = World({name: value for name, value in world.environ.items() if name != "COMP_LINE"}, world.cwd)
    invocation = read_invocation(before, world)
    flag = re.match(r"--?(target|replace|exclude)=", last)
    name = flag[1] if flag else before[-1].lstrip("-") if before and before[-1].startswith("-") else ""
    if name not in ("target", "replace", "exclude") and (
        invocation.subcommand not in _WITH_OPERANDS or last[:1] == "-"
    ):
        return None
    typed = last[flag.end() :] if flag else last
    quoted = typed.startswith("'")
    start = typed.strip("'") if quoted else re.sub(r"\\(.)", r"\1", typed)
    one = name == "replace" or invocation.subcommand in ("taint", "untaint", "import", "state show")
    judge = judge_for(world, Loader(world).load(tool, invocation.directory), invocation)
    found = []
    for address in islice(judge.root.addresses(), _MAX_SEARCHED):
        if (text := spell(address)).startswith(start):
            entry = look_up(address, judge.root, judge.dialect).entry
            if not one or (entry and entry.kind != "module" and address[-1].key in entry.keys):
                found.append(text.replace("'", "'\\''") if quoted else re.sub(r"[^\w.-]", r"\\\g<0>", text))
    return found
