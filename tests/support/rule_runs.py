"""What real binaries did with a rule's fixtures. `scripts/verify-rules --record` keeps it in the rule's runs.toml."""

import json
import textwrap
import tomllib

from tests.support.rule_fixtures import edges
from tfwrap.base.tools import TOOLS
from tfwrap.base.versions import parse_version

HEADER = "# Written by `scripts/verify-rules --record`, from runs of bad/ and ok/ on real binaries.\n"
OUTCOMES = {"showed": True, "did_not_show": False, "cannot_run": None}  # the last is where ok/ fails too


def read_runs(folder):
    """{(tool, version): whether that release showed the fault, or None if it lacks what the fixture uses}"""
    path = folder / "runs.toml"
    if not path.exists():
        return {}
    tables = tomllib.loads(path.read_text())
    runs = {}
    for tool in TOOLS:
        for key, numbers in tables.get(tool.name, {}).items():
            for number in numbers:
                runs[tool, parse_version(number)] = OUTCOMES[key]
    return runs


def releases_that(runs, tool, *, showed):
    return sorted(version for (owner, version), outcome in runs.items() if owner == tool and outcome == showed)


def edges_not_run(rule, tool, runs):
    """A release candidate counts as its release."""
    inside, outside = edges(rule, tool)
    tried = {version.core for owner, version in runs if owner == tool}
    return sorted(version for version in inside | outside if version.core not in tried)


def record_runs(folder, results, *, flaky=False):
    """A release's new result replaces its old one, and the other releases keep theirs."""
    runs = read_runs(folder)
    for release, showed in results.items():
        was_unlucky = flaky and runs.get(release)  # a lucky run does not undo an unlucky one
        runs[release] = True if was_unlucky else showed
    if runs:
        (folder / "runs.toml").write_text(_as_toml(runs))


def _as_toml(runs):
    text = HEADER
    for tool in TOOLS:
        if not any(owner == tool for owner, _ in runs):
            continue
        text += f"\n[{tool.name}]\n"
        for key, showed in OUTCOMES.items():
            versions = releases_that(runs, tool, showed=showed)
            if versions or showed is not None:
                text += f"{key} = {as_array(versions)}\n"
    return text


def as_array(versions):
    items = ", ".join(json.dumps(str(version)) for version in versions)
    if len(items) <= 100:
        return f"[{items}]"
    lines = textwrap.fill(items, 118, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
    return f"[\n{lines},\n]"
