import sys
from typing import Annotated

import typer

from tfwrap.base.errors import UsageError
from tfwrap.cli.common import (
    JsonOption,
    ToolOption,
    named_tool,
    new_session,
    print_json,
    root_here,
    spec_from,
    terminal_width,
)
from tfwrap.report import table
from tfwrap.report.rules import describe_rule, ranges, rule_fields


def command(
    name: Annotated[str | None, typer.Argument(metavar="[RULE]")] = None,
    version: Annotated[str | None, typer.Option(metavar="V", help="Only those that affect this release.")] = None,
    tool: ToolOption = None,
    gates: Annotated[
        bool, typer.Option("--gates", help="List the language gates, with the releases that have each.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Your own rules are validated and included."""
    session = new_session()
    root = root_here(session, tool)
    catalogue = session.catalogue(root)
    for problem in (*catalogue.policy_problems, *catalogue.problems):
        raise UsageError(problem)
    chosen = list(catalogue.gates if gates else catalogue.rules)
    if name:
        known = {rule.id: rule for rule in (*catalogue.rules, *catalogue.gates)}
        if name.lower() not in known:
            from difflib import get_close_matches

            close = get_close_matches(name.lower(), known, 1)
            raise UsageError(
                f"there is no rule named {name}; " + (f"did you mean {close[0]}?" if close else "see `tfwrap rules`")
            )
        chosen = [known[name.lower()]]
    elif version:
        if (release := spec_from(version).exact) is None:
            raise UsageError("--version takes a full release number such as 1.9.8")
        chosen = [rule for rule in chosen if rule.affects(root.tool, release)]
    elif only := named_tool(tool):
        chosen = [rule for rule in chosen if rule.affected.get(only.name)]
    if as_json:
        print_json([rule_fields(rule) for rule in chosen])
    elif name:
        sys.stdout.write(describe_rule(chosen[0]))
    else:
        sys.stdout.write(
            table.plain(
                [(rule.id, rule.severity, f"{rule.title} [{ranges(rule)}]") for rule in chosen], terminal_width()
            )
        )
