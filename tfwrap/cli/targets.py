import sys
from itertools import islice
from typing import Annotated

import typer

from tfwrap.addresses.arguments import judge_for
from tfwrap.addresses.grammar import spell
from tfwrap.cli.common import ToolOption, new_session, remark, root_here
from tfwrap.rules.patterns import glob

_MOST = 200_000


def command(
    pattern: Annotated[str, typer.Argument(metavar="[PATTERN]", help="Text to look for, or a glob with * and ?.")] = "",
    tool: ToolOption = None,
) -> None:
    """From the configuration and the local state. Keys that depend on values are left out."""
    session = new_session()
    root = root_here(session, tool)
    addresses = list(islice(judge_for(session.world, session.configuration(root)).root.addresses(), _MOST + 1))
    wanted = pattern if "*" in pattern or "?" in pattern else f"*{pattern}*"
    addresses.sort(
        key=lambda address: [(kind, name, type(key).__name__, 0 if key is None else key) for kind, name, key in address]
    )
    sys.stdout.writelines(f"{text}\n" for text in map(spell, addresses[:_MOST]) if glob(wanted.lower(), text.lower()))
    if len(addresses) > _MOST:
        remark(f"only the {_MOST:,} addresses nearest the root were searched")
