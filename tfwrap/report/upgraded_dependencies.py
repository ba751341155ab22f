"""What `upgrade` did or would do to providers and modules, for people and for programs."""

from collections.abc import Iterator, Sequence

from tfwrap.base.text import counted, series
from tfwrap.base.tools import TOOLS
from tfwrap.report.outline import Item, Section
from tfwrap.report.trials import disagreement_items, init_items, omission_items, verdict_items
from tfwrap.report.trials_json import trial_fields
from tfwrap.versions.provider_locks import Coverage
from tfwrap.workflows.dependencies.uses import shown
from tfwrap.project.evidence import some_of
from tfwrap.workflows.upgrading.blockers import Breaks, Hold, MayBreak
from tfwrap.workflows.upgrading.dependency_results import (
    DependencyCandidate,
    DependencyHold,
    DependencyUpgrade,
    folded_dependencies,
)
from tfwrap.workflows.upgrading.results import Status

Fields = dict[str, object]


def blocks(upgrades: Sequence[DependencyUpgrade], dry_run: bool) -> Iterator[tuple[str, list[Section]]]:
    """Yield a headline and its sections for each, bar those that are up to date."""
    for upgrade in folded_dependencies(upgrades):
        if upgrade.candidates or upgrade.error:
            yield _headline(upgrade, dry_run), _sections(upgrade)
    if steps := list(_init_steps(upgrades)):
        yield "before the next plan", [Section("Next", steps)]


def _headline(upgrade: DependencyUpgrade, dry_run: bool) -> str:
    lead = "" if list(upgrade.roots) == ["."] else f"{some_of(tuple(upgrade.roots))}: "
    current = shown(upgrade.current or "")
    if upgrade.target:
        verb = "would move" if dry_run else "moved"
        return f"{lead}{verb} {upgrade.name} {current} to {shown(upgrade.target)} in {some_of(tuple(upgrade.files))}"
    if upgrade.error:
        return f"{lead}{upgrade.name} not upgraded: {upgrade.error}"
    nearest = upgrade.refused[-1]
    return f"{lead}{upgrade.name} stays on {current}: {shown(nearest.revision)} {_summary(nearest)}"


def _summary(candidate: DependencyCandidate) -> str:
    if candidate.status is Status.DISAGREES:
        return "disagrees in a rehearsal"
    if candidate.status is Status.CANNOT_TELL:
        return "may not be safe: a rehearsal cannot tell"
    hold = candidate.holds[0]
    return f"is held back by {hold.concern.cited}" if isinstance(hold, Breaks | MayBreak) else str(hold)


def _sections(upgrade: DependencyUpgrade) -> list[Section]:
    chosen = upgrade.chosen
    return [
        Section("Evidence", list(_evidence(chosen)) if chosen else []),
        Section("Taken in spite of", [*_holds(chosen), *disagreement_items(chosen.trials)] if chosen else []),
        Section("Not taken", list(_refusals(upgrade))),
        Section("State", list(_state(upgrade))),
        Section("Platforms", list(_narrowings(upgrade))),
    ]


def _evidence(chosen: DependencyCandidate) -> Iterator[Item]:
    if not chosen.trials:
        yield Item("the catalogue and `init` alone; no plan has confirmed it")
    yield from verdict_items(chosen.trials)
    yield from omission_items(chosen.trials)


def _holds(candidate: DependencyCandidate) -> list[Item]:
    links = {str(hold): hold.concern.links if isinstance(hold, Breaks | MayBreak) else () for hold in candidate.holds}
    return [Item(text, found) for text, found in links.items()]


def _refusals(upgrade: DependencyUpgrade) -> Iterator[Item]:
    """Give each reason once, with the versions that have it, oldest first."""
    sharing: dict[str, list[DependencyCandidate]] = {}
    for candidate in reversed(upgrade.refused):
        sharing.setdefault(str((candidate.status, _reasons(candidate))), []).append(candidate)
    for candidates in sharing.values():
        versions = series([shown(each.revision) for each in candidates])
        first = candidates[0]
        if first.status is Status.HELD:
            yield from (item._replace(text=f"{versions}: {item.text}") for item in _holds(first))
        else:
            yield Item(f"{versions}: {_summary(first)}", inner=_reasons(first))
    if upgrade.untried:
        span = series([str(version) for version in dict.fromkeys([upgrade.untried[0], upgrade.untried[-1]])], "to")
        yield Item(f"{counted(len(upgrade.untried), 'other version')} from {span}: not tried; `--to V` tries one")
    if upgrade.error and upgrade.target:
        yield Item(f"the search ended early: {upgrade.error}")


def _reasons(candidate: DependencyCandidate) -> list[Item]:
    if candidate.status is Status.CANNOT_TELL:
        return [*verdict_items(candidate.trials), *omission_items(candidate.trials)]
    return [*disagreement_items(candidate.trials), *_holds(candidate)]


def _state(upgrade: DependencyUpgrade) -> Iterator[Item]:
    if upgrade.newer_schemas and upgrade.target and upgrade.current:
        yield Item(
            f"there is no way back: once {upgrade.target} has applied, {upgrade.current} cannot read "
            f"{some_of(tuple(upgrade.newer_schemas))} in the state"
        )


def _init_steps(upgrades: Sequence[DependencyUpgrade]) -> Iterator[Item]:
    for tool in TOOLS:
        chosen = [each.chosen for each in upgrades if each.chosen and each.tool == tool]
        if any(not each.trials for each in chosen):
            yield Item(f"run `{tool.command} init` wherever something moved")
        yield from init_items([trial for each in chosen for trial in each.trials], tool.command)


def _narrowings(upgrade: DependencyUpgrade) -> Iterator[Item]:
    narrowings: dict[tuple[Coverage, Coverage], list[str]] = {}
    for path, before, after in upgrade.narrowed:
        narrowings.setdefault((before, after), []).append(path)
    for (before, after), paths in narrowings.items():
        had = "every platform" if before.has_archives and not after.has_archives else str(before.unpacked)
        yield Item(
            f"the new entry in {some_of(tuple(paths))} covers {counted(after.unpacked, 'platform')}, and the old one "
            f"covered {had}; name yours in the setting `platforms`, or run `{upgrade.tool.command} providers lock`"
        )


def _totals(upgrades: Sequence[DependencyUpgrade]) -> dict[str, int]:
    """One that moves part of the way counts as moved and as held back."""
    return {
        "moved": sum(bool(each.target) for each in upgrades),
        "held_back": sum(each.held_back and not each.error for each in upgrades),
        "up_to_date": sum(not each.candidates and not each.error for each in upgrades),
        "failed": sum(bool(each.error) for each in upgrades),
    }


def totals_line(upgrades: Sequence[DependencyUpgrade], dry_run: bool) -> str:
    moved, held_back, up_to_date, failed = _totals(upgrades).values()
    if not upgrades:
        return "no provider or module is held by a lock, an exact version or a tag, so none can move"
    return (
        f"{counted(len(upgrades), 'provider or module', 'providers and modules')}: {moved} "
        f"{'would move' if dry_run else 'moved'}, {held_back} held back from a newer version, {up_to_date} up to date, "
        f"{failed} failed"
    )


def dependency_fields(upgrades: Sequence[DependencyUpgrade]) -> Fields:
    return {"dependencies": [_upgrade(each) for each in upgrades], "dependency_totals": _totals(upgrades)}


def _upgrade(upgrade: DependencyUpgrade) -> Fields:
    return {
        "kind": upgrade.kind,
        "name": upgrade.name,
        "source": upgrade.source,
        "roots": upgrade.roots,
        "files": upgrade.files,
        "from": str(upgrade.current) if upgrade.current else None,
        "to": str(upgrade.target) if upgrade.target else None,
        "error": upgrade.error or None,
        "held_back": upgrade.held_back,
        "old_version_cannot_read": upgrade.newer_schemas,
        "fewer_platforms_in": [each.path for each in upgrade.narrowed],
        "next": [step.text for step in (*_init_steps([upgrade]), *_narrowings(upgrade))],
        "not_tried": list(map(str, upgrade.untried)),
        "candidates": [_candidate(each) for each in upgrade.candidates],
    }


def _candidate(candidate: DependencyCandidate) -> Fields:
    return {
        "version": str(candidate.revision),
        "status": str(candidate.status),
        "holds": [hold_fields(hold) for hold in candidate.holds],
        "rehearsals": [trial_fields(each) for each in candidate.trials],
    }


def hold_fields(hold: Hold | DependencyHold) -> Fields:
    fields: Fields = {"kind": type(hold).__name__, "text": str(hold)}
    if isinstance(hold, Breaks | MayBreak):
        fields |= hold.concern._asdict()
    return fields
