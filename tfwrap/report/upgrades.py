"""What `upgrade` did or would do: for a terminal, a program, or a pull request."""

import json
from collections.abc import Sequence

from tfwrap.base.text import printable, series
from tfwrap.report import table
from tfwrap.workflows.upgrade import Candidate, Upgrade


def _headline(upgrade: Upgrade, dry_run: bool) -> str:
    roots = series(upgrade.roots if len(upgrade.roots) < 4 else [*upgrade.roots[:2], f"{len(upgrade.roots) - 2} more"])
    lead = "" if roots == "." else f"{roots}: "
    if upgrade.error:
        return f"{lead}not upgraded: {upgrade.error}"
    if upgrade.target is None:
        why = "no newer release is clean" if upgrade.candidates else "there is no newer release"
        return f"{lead}{upgrade.tool.title} stays on {upgrade.current}: {why}"
    where = f"in {series(list(upgrade.files))}" if upgrade.files else "on this machine (`tfwrap lock` shares that)"
    verb = "would move" if dry_run else "moved"
    return f"{lead}{verb} {upgrade.tool.title} {upgrade.current} to {upgrade.target} {where}"


def _verdict(candidate: Candidate, upgrade: Upgrade) -> str:
    if candidate.version == upgrade.target:
        return "chosen"
    return "breaks" if candidate.breaks else candidate.held or ("doubtful" if candidate.warns else "clean")


def _rows(upgrade: Upgrade) -> table.Rows:
    rows = [
        (str(each.version), _verdict(each, upgrade), *(", ".join(names) or "-" for names in each[1:4]))
        for each in upgrade.candidates
    ]
    return [("release", "verdict", "breaks", "may break", "fixes"), *rows]


def _text(upgrades: Sequence[Upgrade], dry_run: bool) -> str:
    tables = (table.plain(_rows(each)) + "\n" if each.candidates else "" for each in upgrades)
    return "\n".join(
        f"{rows}{printable(_headline(each, dry_run))}\n" for each, rows in zip(upgrades, tables, strict=True)
    )


def _markdown(upgrades: Sequence[Upgrade], dry_run: bool) -> str:
    return "\n".join(
        f"### {table.escaped(_headline(each, dry_run))}\n" + f"\n{table.markdown(_rows(each))}" * bool(each.candidates)
        for each in upgrades
    )


def _json(upgrades: Sequence[Upgrade], dry_run: bool) -> str:
    entries = [
        {
            "tool": each.tool.name,
            "roots": each.roots,
            "files": each.files,
            "from": each.current and str(each.current),
            "to": each.target and str(each.target),
            "error": each.error or None,
            "candidates": [
                candidate._asdict() | {"version": str(candidate.version), "verdict": _verdict(candidate, each)}
                for candidate in each.candidates
            ],
        }
        for each in upgrades
    ]
    changed = not dry_run and any(each.target for each in upgrades)
    return json.dumps({"changed": changed, "dry_run": dry_run, "upgrades": entries}, indent=2) + "\n"


FORMATS = {"text": _text, "markdown": _markdown, "json": _json}
