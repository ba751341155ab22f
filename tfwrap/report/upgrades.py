"""What `upgrade` did or would do, for a terminal or for a pull request. Both lead with the verdict."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from tfwrap.base.text import counted, series
from tfwrap.base.tools import OPENTOFU
from tfwrap.base.versions import Version
from tfwrap.facts.state_formats import Incompatibility
from tfwrap.rehearsal.repeats import VALIDATIONS
from tfwrap.report import upgraded_dependencies
from tfwrap.report.outline import Item, Section, markdown_block, text_block, within_limit
from tfwrap.report.trials import disagreement_items, init_items, omission_items, verdict_items
from tfwrap.project.evidence import NEWER_CATALOGUE, Basis, some_of
from tfwrap.assessment.verdicts import Verdict, worst
from tfwrap.workflows.upgrading.blockers import Breaks, Concern, Hold, MayBreak
from tfwrap.workflows.upgrading.dependency_results import Results
from tfwrap.workflows.upgrading.results import Candidate, Status, Upgrade, folded, totals


def headline(upgrade: Upgrade, dry_run: bool) -> str:
    lead = "" if list(upgrade.roots) == ["."] else f"{_few(upgrade.roots)}: "
    if upgrade.error:
        return f"{lead}not upgraded: {upgrade.error}"
    if upgrade.target is None:
        kept = ""
        if upgrade.files:
            kept = f", and {'would get' if dry_run else 'gets'} {some_of(tuple(upgrade.files))}"
        return f"{lead}{upgrade.tool.title} stays on {upgrade.current}{kept}: {_why_it_stays(upgrade)}"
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
    if untold := upgrade.with_status(Status.CANNOT_TELL):
        return f"a rehearsal cannot tell whether {untold.version} is safe"
    if waiting := upgrade.with_status(Status.LEFT_BEHIND):
        return f"it cannot go as far as the others; the next upgrade can take it to {waiting.version}"
    nearest = upgrade.candidates[-1]
    if nearest.status is Status.DISAGREES:
        return f"{nearest.version} disagrees with it in a rehearsal"
    if nearest.holds and not isinstance(nearest.holds[0], Breaks | MayBreak):
        return f"{nearest.version} {nearest.holds[0]}"
    return "every newer release is held back"


def _sections(upgrade: Upgrade) -> list[Section]:
    chosen = upgrade.chosen
    return [
        Section("Evidence", list(_evidence(upgrade))),
        Section("Taken in spite of", list(_accepted(upgrade))),
        Section("Not taken", list(_refusals(upgrade))),
        Section(f"What {upgrade.new_tool.title} lacks", _lacking(upgrade)),
        Section("Roots that move", _moving_roots(upgrade)),
        Section("Fixed by the move", _concerns(chosen.fixes if chosen else ())),
        Section("Notes", _concerns(chosen.notes, chosen) if chosen else []),
        Section("State", list(_state(upgrade))),
        Section("Next", list(next_steps(upgrade))),
    ]


def _evidence(upgrade: Upgrade) -> Iterator[Item]:
    evidence, deciding = upgrade.evidence, upgrade.deciding
    if upgrade.unlisted:
        yield Item(f"only the releases on this machine were considered, as {upgrade.unlisted}")
    if evidence is None or deciding is None:
        return
    verdicts = [] if deciding is upgrade.first_disagreement else verdict_items(deciding.trials)
    yield Item(f"{evidence.basis}: {_meaning(upgrade, evidence.basis)}", inner=verdicts)
    yield from omission_items(deciding.trials)
    if evidence.unread:
        yield Item(f"no rule read {some_of(evidence.unread)}")
    advice = "" if evidence.coverage.known else f". {NEWER_CATALOGUE}"
    yield Item(f"{evidence.coverage}{advice}")


def _in(name: str) -> str:
    return "" if name == "." else f" in {name}"


def _meaning(upgrade: Upgrade, basis: Basis) -> str:
    trials = upgrade.deciding.trials if upgrade.deciding else ()
    agreed = worst(trials) is not Verdict.DIFFERS
    if basis is Basis.RULES:
        return "the catalogue alone; no binary has confirmed it"
    if basis is Basis.VALIDATE:
        result = f"`init` and {VALIDATIONS} runs of `validate` pass" if agreed else "`init` and `validate` were run"
        extent = " for every root" if len(upgrade.roots) > 1 else ""
        return f"{result}; plans were not compared{extent}"
    if agreed and worst(trials) is Verdict.CANNOT_TELL:
        return "the plans show no difference, but they do not speak for all that the move governs"
    if agreed:
        rest = "" if all(each.left_nothing_out for each in trials) else ", where those could be compared"
        return f"both releases plan the same actions and values{rest}"
    return "the current release planned, and the candidates were compared with it"


def _accepted(upgrade: Upgrade) -> Iterator[Item]:
    if upgrade.chosen and upgrade.target:
        for reason in _reasons(upgrade.chosen):
            yield reason._replace(text=f"{upgrade.chosen.version} {reason.text}")


def _refusals(upgrade: Upgrade) -> Iterator[Item]:
    """Give the first release that disagrees, and then each reason once, with the releases that it holds."""
    first = upgrade.first_disagreement
    if first:
        what = "is the first release that disagrees" if len(upgrade.candidates) > 1 else "disagrees"
        causes = [note for note in first.notes if not note.is_deprecation]
        inner = [*disagreement_items(first.trials), *verdict_items(first.trials)]
        inner += [*_holds(first), *_concerns(causes, first)]
        if any(each.comparison.failure for each in first.trials) and upgrade.new_tool == upgrade.tool:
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
    if candidate.status is Status.CANNOT_TELL:
        untold = [each for each in candidate.trials if each.verdict is Verdict.CANNOT_TELL]
        advice = f"`--to {candidate.version}` moves all the same"
        if all(each.basis is Basis.VALIDATE for each in untold):
            advice += ", and with `--allow-validate`, `validate` is enough"
        return [Item(f"cannot tell{_in(some_of(tuple(each.name for each in untold)))}; {advice}")]
    if candidate.status is Status.HELD or first is None:
        return _reasons(candidate) or [Item("not tried")]
    return [Item(f"later than {first.version}; each one that was tried disagrees too")]


def _reasons(candidate: Candidate) -> list[Item]:
    return [*_holds(candidate), *disagreement_items(candidate.disagreements)]


def _holds(candidate: Candidate) -> list[Item]:
    items = []
    for kind, verb in ((Breaks, "breaks on"), (MayBreak, "may break on")):
        concerns = [hold.concern for hold in candidate.holds if isinstance(hold, kind)]
        for concern in _by_rule(concerns):
            fix = "; `tfwrap upgrade --fix` tries its fix" if concern.has_fix else ""
            items.append(_with_workaround(concern, f"{verb} {concern}{fix}"))
    others: list[Hold] = [hold for hold in candidate.holds if not isinstance(hold, Breaks | MayBreak)]
    return items + [Item(text) for text in dict.fromkeys(map(str, others))]


def _by_rule(concerns: Iterable[Concern]) -> list[Concern]:
    """Return one concern for each rule, with its first few places."""
    alike: dict[tuple[str, str], list[Concern]] = {}
    for concern in concerns:
        alike.setdefault((concern.rule, concern.message), []).append(concern)
    merged = []
    for own in alike.values():
        places = list(dict.fromkeys(each.place for each in own if each.place))
        merged.append(own[0]._replace(place=_few(places)))
    return merged


def _with_workaround(concern: Concern, text: str) -> Item:
    return Item(text, concern.links, [Item(concern.workaround)] if concern.workaround else [])


def _concerns(concerns: Sequence[Concern], fixable_for: Candidate | None = None) -> list[Item]:
    items = []
    for concern in _by_rule(concerns):
        fix = f"; `tfwrap fix --version {fixable_for.version}` has a fix" if fixable_for and concern.has_fix else ""
        items.append(Item(f"{concern}{fix}", () if concern.is_deprecation else concern.links))
    return items


def _lacking(upgrade: Upgrade) -> list[Item]:
    if upgrade.switch is None:
        return []
    items = [_with_workaround(concern, str(concern)) for concern in _by_rule(upgrade.switch.lacking)]
    return items or [Item("nothing that this project uses, as far as the rules know")]


def _moving_roots(upgrade: Upgrade) -> list[Item]:
    """Name every root, unless their verdicts have done so."""
    currents = {outcome.current: None for outcome in upgrade.outcomes}
    is_named = len(currents) == 1 and upgrade.chosen is not None and upgrade.chosen.trials
    if upgrade.target is None or len(upgrade.outcomes) < 2 or is_named:
        return []
    items = []
    for current in currents:
        roots = [outcome.directory for outcome in upgrade.outcomes if outcome.current == current]
        items.append(Item(f"from {current}: {series(roots)}"))
    return items


def _state(upgrade: Upgrade) -> Iterator[Item]:
    if upgrade.target is None:
        return
    target = f"{upgrade.new_tool.title} {upgrade.target}"
    kinds: dict[tuple[Version, Incompatibility | None], list[str]] = {}
    for outcome in upgrade.outcomes:
        kinds.setdefault((outcome.current, outcome.cannot_go_back), []).append(outcome.directory)
    for (current, problem), sharing in kinds.items():
        old = f"{upgrade.tool.title} {current}"
        where = _in(some_of(tuple(sharing))) if len(kinds) > 1 else ""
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


def next_steps(upgrade: Upgrade) -> Iterator[Item]:
    if upgrade.apply_first:
        major, minor = upgrade.apply_first
        yield _apply_first(f"{major}.{minor}")
    if upgrade.target is None:
        return
    for pin in upgrade.pins_left:
        yield Item(f"also move the pin in {pin}")
    trials = upgrade.chosen.trials if upgrade.chosen else ()
    if upgrade.backend_changed:
        where = _in(series(list(upgrade.backend_changed)))
        yield Item(f"a fix changed the backend{where}, so run `init -reconfigure`; the state stays where it is")
    asked = [each for each in trials if each.root not in upgrade.backend_changed]
    if upgrade.switch:  # whose own steps begin with `init`
        asked = [each for each in asked if each.comparison.needs_reconfigure]
    yield from init_items(asked, upgrade.new_tool.command)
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
    moved = "would move" if dry_run else "moved"
    return (
        f"{counted(counts.roots, 'root')}: {counts.moved} {moved}, {counts.held_back} held back from a newer release, "
        f"{counts.up_to_date} up to date, {counts.failed} failed"
    )


def _blocks(results: Results, dry_run: bool) -> Iterator[tuple[str, list[Section]]]:
    for upgrade in folded(results.releases or ()):
        yield headline(upgrade, dry_run), _sections(upgrade)
    yield from upgraded_dependencies.blocks(results.dependencies or (), dry_run)


def _totals_lines(results: Results, dry_run: bool) -> Iterator[str]:
    if results.releases is not None:
        yield totals_line(results.releases, dry_run)
    if results.dependencies is not None:
        yield upgraded_dependencies.totals_line(results.dependencies, dry_run)


def render_text(results: Results, dry_run: bool) -> str:
    lines = [line for block in _blocks(results, dry_run) for line in (*text_block(*block), "")]
    return "\n".join([*lines, *_totals_lines(results, dry_run), ""])


def render_markdown(results: Results, dry_run: bool) -> str:
    blocks = [markdown_block(*block) for block in _blocks(results, dry_run)]
    return within_limit(blocks, f"**Totals:** {'; '.join(_totals_lines(results, dry_run))}\n")
