"""The versions that an upgrade did not take. Each reason is given once, with the versions that have it."""

from collections.abc import Collection, Iterator, Sequence

from tfwrap.assessment.assessments import weakest_basis
from tfwrap.assessment.verdicts import Verdict
from tfwrap.base.text import counted, series
from tfwrap.project.evidence import Basis, some_of
from tfwrap.report.assessments import (
    Style,
    differences_in,
    later_error_items,
    name_in_entry,
    outgrown_items,
    stateless_items,
)
from tfwrap.report.mends import mend_sections
from tfwrap.report.outline import Item, Line
from tfwrap.report.reasons import by_rule, reason_items
from tfwrap.report.trials import disagreement_items, omission_items, paste_items, verdict_items
from tfwrap.report.upgrade_steps import in_root
from tfwrap.versions.subjects import Revision, SubjectKind, shown
from tfwrap.workflows.upgrade.results import MoveResult, Status, VersionResult

_TRIED_WITH = "tried with "


def noun_for(result: MoveResult) -> str:
    return "release" if result.kind is SubjectKind.RELEASE else "version"


def refusal_items(result: MoveResult, style: Style) -> Iterator[Item]:
    oldest_first = result.refused[::-1]
    alike: dict[object, list[VersionResult]] = {}
    for each in oldest_first:
        if each.status is Status.DISAGREES or (each.status is Status.CANNOT_TELL and not each.is_untold):
            alike.setdefault(frozenset(fault for one in each.assessments for fault in one.faults), []).append(each)
    for versions in alike.values():
        yield _disagreement(result, versions, style)
    detailed = {each.version for versions in alike.values() for each in versions}
    untried = [each for each in oldest_first if each.status is Status.PASSED_OVER and not each.like]
    yield from _brief_refusals(result, detailed, style)
    if untried:
        span = series(list(dict.fromkeys([shown(untried[0].version), shown(untried[-1].version)])), "to")
        yield Item(f"{counted(len(untried), f'other {noun_for(result)}')} from {span}: not tried; `--to V` tries one")
    if result.error and result.target:
        yield Item(f"the search ended early: {result.error}")


def _brief_refusals(result: MoveResult, detailed: Collection[Revision], style: Style) -> Iterator[Item]:
    """Give each reason of the versions that are not described in full, after the versions that have it."""
    oldest_first = result.refused[::-1]
    sharing: dict[object, list[int]] = {}
    items: dict[object, list[Item]] = {}
    for index, each in enumerate(oldest_first):
        if each.version in detailed or each.status is Status.PASSED_OVER:
            continue
        needs = {reason.text: reason.need.provider for reason in each.reasons if reason.need}
        for item in _short_reasons(result, each, style):
            key = needs.get(item.text, item.text)  # later versions often need later versions of one provider
            items.setdefault(key, []).append(item)
            sharing.setdefault(key, []).append(index)
    lines: dict[str, list[Item]] = {}
    for shared, (first, *others) in items.items():
        more = "; later ones need more" if any(each.text != first.text for each in others) else ""
        spans = _spans(oldest_first, sharing[shared], noun_for(result))
        lines.setdefault(spans, []).append(first._replace(text=Line(first.text, more)))
    for spans, reasons in lines.items():
        company = [each for each in reasons[1:] if each.text.startswith(_TRIED_WITH)]
        *earlier, last = (each._replace(text=Line(f"{spans}: ", each.text)) for each in reasons if each not in company)
        yield from earlier
        yield last._replace(inner=[*last.inner, *company])


def _disagreement(result: MoveResult, versions: Sequence[VersionResult], style: Style) -> Item:
    """Describe the oldest of some versions that have the same faults."""
    first, last = versions[0], versions[-1]
    trials = first.trials
    what = "disagrees" if first.status is Status.DISAGREES else "cannot be compared in full"
    is_nearest = first is result.refused[-1] and first.status is Status.DISAGREES
    if is_nearest and result.kind is SubjectKind.RELEASE and len(result.versions) > 1:
        what = "is the first release that disagrees"
    notes = [note for each in first.assessments for note in each.findings.notes if not note.is_deprecation]
    inner = [*disagreement_items(trials, style.values), *(verdict_items(trials) if len(trials) > 1 else ())]
    inner += later_error_items(first.assessments)
    inner += reason_items(first.reasons, offers_fix=not style.is_fixing)
    inner += [Item(str(note), note.upstream) for note in by_rule(notes)]
    inner += omission_items(trials) if first.status is Status.CANNOT_TELL else []
    if first.tried_with:
        inner.append(Item(f"it was tried with {series(list(first.tried_with))}"))
    if len(versions) > 1:
        inner.append(Item(f"the same goes for {series([shown(each.version) for each in versions[1:]])}"))
    if like := [shown(each.version) for each in result.refused[::-1] if each.like in [one.version for one in versions]]:
        inner.append(Item(f"the code at fault is the same in {series(like)}"))
    is_same_tool = result.kind is SubjectKind.RELEASE and result.new_tool == result.tool
    if is_same_tool and any(each.comparison.failure for each in trials):
        inner.append(Item(f"to see the whole error, run that command with `TFWRAP_VERSION={first.version}`"))
    inner += [*_edits(result, first, style), *outgrown_items(first.assessments, style.world)]
    inner += paste_items({(name_in_entry(result.subjects[0]), _last_alike(result, last)): differences_in(trials)})
    return Item(f"{shown(first.version)} {what} (evidence: {weakest_basis(trials)})", inner=inner)


def _last_alike(result: MoveResult, tried: VersionResult) -> str:
    """Return the newest version that was refused for this one's faults."""
    return shown(next(each.version for each in result.versions if tried.version in (each.version, each.like)))


def _edits(result: MoveResult, version: VersionResult, style: Style) -> list[Item]:
    """List the edits that a refused version was tried with, bar those that the chosen one has too."""
    chosen = result.chosen.assessments if result.chosen else ()
    made = {(mend.kind, mend.name, mend.path) for each in chosen for mend in each.mends}
    tried = [mend for each in version.assessments for mend in each.mends]
    mends = [mend for mend in tried if (mend.kind, mend.name, mend.path) not in made]
    sections = mend_sections(mends, style.world, "These edits help, and were not written", style.values)
    return [Item(f"{section.title}:", inner=section.items) for section in sections if section.items]


def _short_reasons(result: MoveResult, version: VersionResult, style: Style) -> list[Item]:
    if version.is_untold:
        untold = [each for each in version.trials if each.verdict is Verdict.CANNOT_TELL]
        advice = f"to move anyway, give `--to {shown(version.version)}`"
        if all(each.basis is Basis.VALIDATE or not each.comparison.doubts for each in untold):
            advice += " or `--allow-validate`"
        where = in_root(some_of(tuple(each.name for each in untold)))
        return [Item(f"cannot tell{where}; {advice}", inner=stateless_items(version.assessments, style.world))]
    by_hand = [item for item in _edits(result, version, style) if item.text.startswith("To do")]
    was_run = any(each.comparisons for each in version.assessments)
    names = {"", *(subject.name for subject in result.subjects)}
    needs_company = was_run or any(reason.subject not in names for reason in version.reasons)
    company = [Item(_TRIED_WITH + series(list(version.tried_with)))] if version.tried_with and needs_company else []
    return [*reason_items(version.reasons, offers_fix=not style.is_fixing), *by_hand, *company]


def _spans(versions: Sequence[VersionResult], indexes: list[int], noun: str) -> str:
    runs: list[list[str]] = []
    for position, index in enumerate(indexes):
        if not position or indexes[position - 1] != index - 1:
            runs.append([])
        runs[-1].append(shown(versions[index].version))
    return series(
        [name for run in runs for name in (run if len(run) < 3 else [f"{run[0]} to {run[-1]} ({len(run)} {noun}s)"])]
    )
