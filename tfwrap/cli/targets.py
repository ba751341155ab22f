import sys
from typing import Annotated

import typer

from tfwrap.base.errors import TfwrapError
from tfwrap.cli.common import ToolOption, new_session, remark, root_here
from tfwrap.workflows.targets import list_addresses

_PATTERN_HELP = "An address pattern, as -target takes; or text to look for, in which * and ? stand for anything."


def command(
    pattern: Annotated[str, typer.Argument(metavar="[PATTERN]", help=_PATTERN_HELP)] = "",
    tool: ToolOption = None,
) -> None:
    """From the configuration and the state. Keys that depend on values are listed only once the state has them."""
    session = new_session()
    listed = list_addresses(session, root_here(session, tool), pattern)
    sys.stdout.writelines(f"{address}\n" for address in listed.addresses)
    for warning in listed.warnings:
        remark(f"warning: {warning}")
    if listed.failure:
        raise TfwrapError(listed.failure)
