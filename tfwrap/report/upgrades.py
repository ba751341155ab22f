"""What `upgrade` did or would do, for a terminal or for a pull request. Both lead with the verdict."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from tfwrap.base.text import printable, series
from tfwrap.base.tools import OPENTOFU
from tfwrap.report import table
from tfwrap.workflows.evidence import NEWER_CATALOGUE, Basis, some_of
from tfwrap.workflows.rehearsal.plans import Difference
from tfwrap.workflows.rehearsal.trials import VALIDATIONS
from tfwrap.workflows.upgrading.blockers import Breaks, Concern, Hold, MayBreak
from tfwrap.workflows.upgrading.results import Candidate, RootTrial, Status, Upgrade, totals

_MOST_DIFFERENCES = 20  # for each root; the JSON has them all
_MOST_MARKDOWN = 60_000  # characters: GitHub refuses a pull request whose body has more than 65,536


class Item(NamedTuple):
    """One line, and those that belong under it. Backquotes in the text mark a command."""

    text: str
    links: Sequence[str] = ()
    inner: Sequence["Item"] = ()


class Section(NamedTuple):
    title: str
    items: list[Item]


def headline(upgrade: Upgrade, dry_run: bool) -> str:
    lead = "" if list(upgrade.roots) == ["."] else f"{_few(upgrade.roots)}: "
    if upgrade.error:
        return f"{lead}not upgraded: {upgrade.error}"
    if upgrade.target is None:
        return f"{lead}{upgrade.tool.title} stays on {upgrade.current}: {_why_it_stays(upgrade)}"
    target = str(upgrade.target)
    if upgrade.new_tool != upgrade.tool:
        target = f"{upgrade.new_tool.title} {target}"
    where = f"in {some_of(tuple(upgrade.files))}" if upgrade.files else "on this machine (`tfwrap lock` shares that)"
    verb = "would move" if dry_run else "moved"
    return f"{lead}{verb} {upgrade.tool.title} {upgrade.current} to {target} {where}"


def _few(names: Sequence[str]) -> str:
    if len(names) < 4:
        return series(list(names))
    return series([*names[:2], f"{len(names) - 2} more"])


def _why_it_stays(upgrade: Upgrade) -> str:
    if not upgrade.candidates:
        return "there is no newer release on this machine" if upgrade.unlisted else "there is no newer release"
    nearest = upgrade.candidates[-1]
    if nearest.status is Status.DISAGREES:
        return f"{nearest.version} disagrees with it in a rehearsal"
    if nearest.holds and not isinstance(nearest.holds[0], Breaks | MayBreak):
        return f"{nearest.version} {nearest.holds[0]}"
    return "every newer release is held back"


def _sections(upgrade: Upgrade) -> list[Section]:
    sections = [
        Section("Evidence", list(_evidence(upgrade))),
        Section("Taken in spite of", list(_accepted(upgrade))),
        Section("Not taken", list(_refusals(upgrade))),
        Section(f"What {upgrade.new_tool.title} lacks", _lacking(upgrade)),
        Section("Roots that move", _moving_roots(upgrade)),
        Section("Fixed by the move", _concerns(upgrade.chosen.fixes if upgrade.chosen else ())),
        Section("Notes", _concerns(upgrade.chosen.notes if upgrade.chosen else ())),
        Section("State", list(_state(upgrade))),
        Section("Next", list(_next_steps(upgrade))),
    ]
    return [section for section in sections if section.items]


def _evidence(upgrade: Upgrade) -> Iterator[Item]:
    evidence = upgrade.evidence
    if upgrade.unlisted:
        yield Item(f"only the releases on this machine were considered, as {upgrade.unlisted}")
    if evidence is None:
        return
    yield Item(f"{evidence.basis}: {_meaning(upgrade, evidence.basis)}")
    trials = upgrade.deciding.trials if upgrade.deciding else ()
    for limit, limited in groupby(
        sorted(trials, key=lambda each: str(each.trial.limit)), lambda each: each.trial.limit
    ):
        if limit:
            names = some_of(tuple(each.name for each in limited))
            release = "the new release" if limit.legacy_provider else "the current release"
            yield Item(f"no plan{_in(names)}, because on {release} {limit}")
    for each in trials:
        if each.trial.unsteady:
            names = some_of(tuple(map(_spot, each.trial.unsteady)))
            yield Item(f"not compared{_in(each.name)}, as they differ between any two plans: {names}")
    if evidence.unread:
        yield Item(f"no rule read {some_of(evidence.unread)}")
    advice = "" if evidence.coverage.known else f". {NEWER_CATALOGUE}"
    yield Item(f"{evidence.coverage}{advice}")


def _in(name: str) -> str:
    return "" if name == "." else f" in {name}"


def _meaning(upgrade: Upgrade, basis: Basis) -> str:
    agreed = upgrade.chosen is not None and not upgrade.chosen.disagreements
    if basis is Basis.RULES:
        return "the catalogue alone; no binary has confirmed it"
    if basis is Basis.VALIDATE:
        result = f"`init` and {VALIDATIONS} runs of `validate` pass" if agreed else "`init` and `validate` were run"
        extent = " for every root" if len(upgrade.roots) > 1 else ""
        return f"{result}; plans were not compared{extent}"
    if agreed:
        return "both releases plan the same actions and values"
    return "the current release planned, and the candidates were compared with it"


def _accepted(upgrade: Upgrade) -> Iterator[Item]:
    if upgrade.chosen and upgrade.target:
        for reason in _reasons(upgrade.chosen):
            yield reason._replace(text=f"{upgrade.chosen.version} {reason.text}")


def _refusals(upgrade: Upgrade) -> Iterator[Item]:
    """The first release that disagrees comes first. Then each reason once, with the releases that it holds."""
    first = upgrade.first_disagreement
    if first:
        what = "is the first release that disagrees" if len(upgrade.candidates) > 1 else "disagrees"
        inner = [*_disagreements(first), *map(_hold, first.holds), *_concerns(first.notes)]
        if any(each.trial.failure for each in first.trials) and upgrade.new_tool == upgrade.tool:
            inner.append(Item(f"to see the whole error, run that command with `TFWRAP_VERSION={first.version}`"))
        yield Item(f"{first.version} {what} (evidence: {first.basis})", inner=inner)
    oldest_first = upgrade.refused[::-1]
    sharing: dict[str, list[int]] = {}
    reasons: dict[str, Item] = {}
    for index, candidate in enumerate(oldest_first):
        for reason in _short_reasons(candidate, first):
            reasons[reason.text] = reason
            sharing.setdefault(reason.text, []).append(index)
    for text, reason in reasons.items():
        yield reason._replace(text=f"{_spans(oldest_first, sharing[text])}: {text}")


def _spans(candidates: list[Candidate], indexes: list[int]) -> str:
    runs: list[list[Candidate]] = []
    for index in indexes:
        if index - 1 not in indexes:
            runs.append([])
        runs[-1].append(candidates[index])
    names = []
    for run in runs:
        if len(run) < 3:
            names += [str(each.version) for each in run]
        else:
            names.append(f"{run[0].version} to {run[-1].version} ({len(run)} releases)")
    return series(names)


def _short_reasons(candidate: Candidate, first: Candidate | None) -> list[Item]:
    if candidate is first:
        return []
    if candidate.status is Status.HELD or first is None:
        return _reasons(candidate) or [Item("not tried")]
    return [Item(f"later than {first.version}; each one that was tried disagrees too")]


def _reasons(candidate: Candidate) -> list[Item]:
    return [*map(_hold, candidate.holds), *_disagreements(candidate)]


def _hold(hold: Hold) -> Item:
    if isinstance(hold, Breaks | MayBreak):
        verb = "breaks on" if isinstance(hold, Breaks) else "may break on"
        item = _concern(hold.concern)
        return item._replace(text=f"{verb} {item.text}")
    return Item(str(hold))


def _concern(concern: Concern) -> Item:
    inner = [Item(concern.workaround)] if concern.workaround else []
    return Item(str(concern), concern.links, inner)


def _concerns(concerns: Sequence[Concern]) -> list[Item]:
    return [Item(str(concern), concern.links) for concern in concerns]


def _disagreements(candidate: Candidate) -> Iterator[Item]:
    for each in candidate.disagreements:
        yield from disagreement_items(each)


def disagreement_items(each: RootTrial) -> Iterator[Item]:
    lead = "" if each.name == "." else f"in {each.name}, "
    if each.trial.failure:
        yield Item(f"{lead}{each.trial.failure}")
    for difference in each.trial.differences[:_MOST_DIFFERENCES]:
        yield Item(f"{lead}plans {_difference(difference)}")
    if len(each.trial.differences) > _MOST_DIFFERENCES:
        yield Item(f"{lead}{len(each.trial.differences) - _MOST_DIFFERENCES} more objects differ")


def _difference(difference: Difference) -> str:
    if difference.current_action == difference.candidate_action:
        return f"other values for {_spot(difference)}"
    text = f"{difference.candidate_action} in place of {difference.current_action} for {_spot(difference)}"
    if difference.candidate_action == "update" and not difference.attributes:
        return f"{text}; no value differs, so it may only mark one as sensitive"
    return text


def _spot(difference: Difference) -> str:
    if not difference.attributes:
        return difference.address
    return f"{difference.address} ({', '.join(difference.attributes)})"


def _lacking(upgrade: Upgrade) -> list[Item]:
    if upgrade.switch is None:
        return []
    return [*map(_concern, upgrade.switch.lacking)] or [
        Item("nothing that this project uses, as far as the rules know")
    ]


def _moving_roots(upgrade: Upgrade) -> list[Item]:
    if upgrade.chosen is None or upgrade.target is None or len(upgrade.outcomes) < 2:
        return []
    bases: dict[str, set[Basis]] = {}
    for each in upgrade.chosen.trials:
        bases.setdefault(each.root, set()).add(each.trial.basis)
    items = []
    for outcome in upgrade.outcomes:
        evidence = series(sorted(bases.get(outcome.directory, [Basis.RULES])))
        items.append(Item(f"{outcome.directory}, from {outcome.current} (evidence: {evidence})"))
    return items


def _state(upgrade: Upgrade) -> Iterator[Item]:
    if upgrade.target is None:
        return
    target = f"{upgrade.new_tool.title} {upgrade.target}"
    for (current, problem), sharing in groupby(upgrade.outcomes, lambda each: (each.current, each.cannot_go_back)):
        old = f"{upgrade.tool.title} {current}"
        where = _in(some_of(tuple(each.directory for each in sharing))) if len(upgrade.outcomes) > 1 else ""
        if problem:
            yield Item(f"once {target} has applied{where}, {old} cannot read the state: {problem.value}")
        else:
            yield Item(f"{old} can still read the state that {target} writes{where}")
    if upgrade.switch:
        renames = [Item(f"provider {old} becomes {new}") for old, new in upgrade.switch.providers]
        yield Item(f"the first apply records {upgrade.target} as the state's writer", inner=renames)
    for reader in upgrade.readers:
        reads = "reads" if reader.certain else "may read"
        owner = "this state" if reader.producer == "." else f"the state of {reader.producer}"
        moving = "moves too" if reader.root in upgrade.roots else f"runs {reader.release}"
        yield Item(f"{reader.root} {reads} {owner}, and {moving}")


def _next_steps(upgrade: Upgrade) -> Iterator[Item]:
    if upgrade.apply_first:
        major, minor = upgrade.apply_first
        yield _apply_first(f"{major}.{minor}")
    if upgrade.target is None:
        return
    for pin in upgrade.pins_left:
        yield Item(f"also move the pin in {pin}")
    if upgrade.backend_changed:
        yield Item("a fix changed a backend's settings, so run `init -reconfigure`; the state stays where it is")
    if upgrade.switch:
        yield from _steps_of_switch(upgrade)


def _apply_first(line: str) -> Item:
    advice = []
    if line == "0.13":
        command = "terraform state replace-provider -- -/NAME hashicorp/NAME"
        advice.append(Item(f"if `init` cannot find a provider -/NAME, as with a mirror, first run `{command}`"))
    return Item(
        f"no later release can use the state until {line} has applied to it: in each root and workspace run "
        f"`terraform {line}upgrade`, `terraform init` and `terraform apply`, and then `tfwrap upgrade` again",
        inner=advice,
    )


def _steps_of_switch(upgrade: Upgrade) -> Iterator[Item]:
    assert upgrade.switch is not None
    old, new = upgrade.tool.command, upgrade.new_tool.command
    yield Item(f"run `{new} init`, and before any apply keep a copy of the state: `{new} state pull > backup.tfstate`")
    yield Item("check that .terraform.lock.hcl has the same provider versions as before, and commit it")
    if upgrade.new_tool != OPENTOFU:
        yield from _replace_providers(new, upgrade.switch.providers, "before the first plan, run")
    yield Item(f"run `{new}` in place of `{old}` in scripts and pipelines")
    if upgrade.switch.has_units:
        yield Item(f"where Terragrunt is given TG_TF_PATH, set it to {new}")
    steps = [Item(f"revert the changes to {some_of((*upgrade.files, '.terraform.lock.hcl'))}")]
    if upgrade.new_tool == OPENTOFU:
        backwards = [(after, before) for before, after in upgrade.switch.providers]
        steps += _replace_providers(old, backwards, "if OpenTofu has applied, run")
    steps.append(Item(f"run `{old} init` and `{old} plan`; this works while you use nothing that {old} lacks"))
    yield Item("to go back:", inner=steps)


def _replace_providers(command: str, renames: Sequence[tuple[str, str]], lead: str) -> Iterator[Item]:
    for old, new in renames:
        yield Item(f"{lead} `{shlex.join([command, 'state', 'replace-provider', old, new])}`")


def totals_line(upgrades: Sequence[Upgrade], dry_run: bool) -> str:
    counts = totals(upgrades)
    roots = "1 root" if counts.roots == 1 else f"{counts.roots} roots"
    moved = "would move" if dry_run else "moved"
    return (
        f"{roots}: {counts.moved} {moved}, {counts.held_back} held back from a newer release, "
        f"{counts.up_to_date} up to date, {counts.failed} failed"
    )


def render_text(upgrades: Sequence[Upgrade], dry_run: bool) -> str:
    lines = []
    for upgrade in upgrades:
        lines.append(printable(headline(upgrade, dry_run)))
        for section in _sections(upgrade):
            lines.append(f"  {section.title}")
            lines += text_lines(section.items, depth=2)
        lines.append("")
    return "\n".join([*lines, totals_line(upgrades, dry_run), ""])


def text_lines(items: Sequence[Item], depth: int) -> Iterator[str]:
    for item in items:
        yield "  " * depth + printable(" ".join([item.text, *item.links]))
        yield from text_lines(item.inner, depth + 1)


def render_markdown(upgrades: Sequence[Upgrade], dry_run: bool) -> str:
    """Where the whole would be too long for a pull request, details give way, and then headlines."""
    blocks = [_markdown_block(upgrade, dry_run) for upgrade in upgrades]
    length = sum(map(len, blocks))
    ending = f"**Totals:** {totals_line(upgrades, dry_run)}\n"
    if length > _MOST_MARKDOWN:
        ending = f"Some details are left out for length; `--format json` has them all.\n\n{ending}"
    # Those of groups that simply moved are the least missed.
    order = sorted(range(len(upgrades)), key=lambda index: bool(upgrades[index].error or upgrades[index].held_back))
    for index in order:
        if length > _MOST_MARKDOWN:
            short = _markdown_summary(upgrades[index], dry_run)
            length += len(short) - len(blocks[index])
            blocks[index] = short
    body = "\n".join(blocks)
    if len(body) > _MOST_MARKDOWN + len(blocks):
        body, _, _ = body[:_MOST_MARKDOWN].rpartition("\n")
    return f"{body}\n{ending}"


def _markdown_summary(upgrade: Upgrade, dry_run: bool) -> str:
    evidence = f" ({upgrade.evidence})" if upgrade.evidence else ""
    return f"- {_markdown(headline(upgrade, dry_run) + evidence)}\n"


def _markdown_block(upgrade: Upgrade, dry_run: bool) -> str:
    lines = [f"### {_markdown(headline(upgrade, dry_run))}", ""]
    for section in _sections(upgrade):
        lines += [f"**{section.title}**", "", *_markdown_lines(section.items, depth=0), ""]
    return "\n".join(lines)


def _markdown_lines(items: Sequence[Item], depth: int) -> Iterator[str]:
    for item in items:
        links = "".join(f" <{quote(link, safe=':/#?=&%')}>" for link in item.links if link.startswith("https://"))
        yield f"{'  ' * depth}- {_markdown(item.text)}{links}"
        yield from _markdown_lines(item.inner, depth + 1)


def _markdown(text: str) -> str:
    """What stands between backquotes stays code, where nothing is markup. All the rest is escaped."""
    pieces = printable(text).split("`")
    if len(pieces) % 2 == 0 or "" in pieces[1:-1]:
        return table.escaped(text)
    for index in range(0, len(pieces), 2):
        pieces[index] = table.escaped(pieces[index])
    return "`".join(pieces)
