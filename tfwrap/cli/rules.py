import sys
from typing import Annotated

import typer

from tfwrap.base.errors import UsageError
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.cli.common import (
    JsonOption,
    ToolOption,
    new_session,
    print_json,
    root_here,
    spec_from,
    terminal_width,
)
from tfwrap.objects.provider_source import parse_provider_source
from tfwrap.report import table
from tfwrap.report.rules import describe_rule, ranges, rule_fields
from tfwrap.rules.catalogue import Catalogue
from tfwrap.rules.dependencies import Dependency
from tfwrap.rules.rule import Rule


def command(
    name: Annotated[str | None, typer.Argument(metavar="[RULE]")] = None,
    version: Annotated[str | None, typer.Option(metavar="V", help="Only those that affect this release.")] = None,
    tool: ToolOption = None,
    provider: Annotated[
        str | None,
        typer.Option(metavar="SOURCE", help="Only those about this provider, at --version."),
    ] = None,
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
    if name:
        chosen = [_named(name.lower(), catalogue)]
    else:
        chosen = list(catalogue.gates if gates else catalogue.all_rules)
    number = _exact(version) if version and not name else None
    if provider and not name:
        chosen = _about_provider(chosen, provider, number, root.tool)
    elif number:
        chosen = [rule for rule in chosen if rule.affects(root.tool, number) and not rule.is_about_dependencies]
    elif tool and not name:
        chosen = [rule for rule in chosen if rule.affected.get(root.tool.name) or not rule.names_releases]
    if as_json:
        print_json([rule_fields(rule) for rule in chosen])
    elif name:
        sys.stdout.writelines(map(describe_rule, chosen))
    else:
        rows = [(rule.id, rule.severity, f"{rule.title} [{ranges(rule)}]") for rule in chosen]
        sys.stdout.write(table.plain(rows, terminal_width()))


def _exact(text: str) -> Version:
    version = spec_from(text).exact
    if version is None:
        raise UsageError("--version takes a full release number such as 1.9.8")
    return version


def _about_provider(rules: list[Rule], written: str, version: Version | None, tool: Tool) -> list[Rule]:
    source = parse_provider_source(written)
    if source is None:
        raise UsageError("--provider takes a source address such as hashicorp/aws")
    provider = Dependency(str(source), version, provider=source.for_tool(tool))
    return [rule for rule in rules if (provider.has_fault(rule) if version else provider.ranges_in(rule))]


def _named(name: str, catalogue: Catalogue) -> Rule:
    known = {rule.id: rule for rule in (*catalogue.all_rules, *catalogue.gates)}
    if name in known:
        return known[name]
    from difflib import get_close_matches

    close = get_close_matches(name, known, 1)
    advice = f"did you mean {close[0]}?" if close else "see `tfwrap rules`"
    raise UsageError(f"there is no rule named {name}; {advice}")
