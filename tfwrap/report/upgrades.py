"""What `upgrade` did or would do, for a terminal or for a pull request. It leads with the verdict."""

from collections.abc import Iterator, Sequence

from tfwrap.assessment.assessments import weakest_basis
from tfwrap.assessment.reasons import Concern
from tfwrap.assessment.verdicts import Verdict, worst
from tfwrap.base.text import counted, series
from tfwrap.project.evidence import NEWER_CATALOGUE, Basis, some_of
from tfwrap.rehearsal.repeats import VALIDATIONS
from tfwrap.report.assessments import Style, cause, circumstances, side_effect_sections, trials_of
from tfwrap.report.mends import mend_sections
from tfwrap.report.outline import Chapter, Item, Line, Section, markdown_block, text_block, within_limit
from tfwrap.report.reasons import by_rule, concern_item, few, is_of_a_rule, reason_items
from tfwrap.report.refusals import noun_for, refusal_items
from tfwrap.report.release_notes import release_notes
from tfwrap.report.trials import disagreement_items, omission_items, verdict_items
from tfwrap.report.upgrade_lead import cause_and_step, overall_verdict
from tfwrap.report.upgrade_steps import init_steps, own_steps, platform_items, state_items
from tfwrap.versions.subjects import SubjectKind, shown
from tfwrap.workflows.upgrade.results import MoveResult, Status, UpgradeResults, VersionResult, folded, totals


def render_text(results: UpgradeResults, style: Style) -> str:
    lines = [line for part in _parts(results, style) for line in (*text_block(part), "")]
    return "\n".join([*lines, *_totals_lines(results), ""])


def render_markdown(results: UpgradeResults, style: Style) -> str:
    blocks = [markdown_block(part) for part in _parts(results, style)]
    return within_limit(blocks, f"**Totals:** {'; '.join(_totals_lines(results))}\n")


def _parts(results: UpgradeResults, style: Style) -> list[Chapter]:
    """A lone move has all under its own heading. Several get a heading above them, and what they share at the end."""
    told = [each for each in folded(results.results) if each.kind is SubjectKind.RELEASE or each.versions or each.error]
    parts = [_part(each, results, style) for each in told]
    final = results.final
    edits = "Edits that would be made" if results.dry_run else "Edits"
    edited = mend_sections([mend for each in final for mend in each.mends], style.world, edits, style.values)
    after = [
        *side_effect_sections(trials_of(final), style),
        Section("Next steps", [*init_steps(final), *(step for each in told for step in own_steps(each))]),
    ]
    why, next_step = cause_and_step(told, results, style)
    notes = circumstances(trials_of(final))
    if len(parts) == 1 and not results.is_interrupted:
        (only,) = parts
        return [Chapter(only.headline + notes, [*edited, *only.sections, *after], why, next_step, only.links)]
    planned = [each for each in told if each.kind is not SubjectKind.RELEASE and each.chosen and each.chosen.trials]
    if planned:  # providers and modules are rehearsed together, so their evidence is given once
        parts = [_without_evidence(part) if each in planned else part for each, part in zip(told, parts, strict=True)]
        after.insert(0, Section("Plans", [*verdict_items(trials_of(final)), *omission_items(trials_of(final))]))
    closing = [Chapter("for the upgrade as a whole", after)] if any(section.items for section in after) else []
    return [Chapter(overall_verdict(told, results) + notes, edited, why, next_step), *parts, *closing]


def _without_evidence(chapter: Chapter) -> Chapter:
    return chapter._replace(sections=[section for section in chapter.sections if section.title != "Evidence"])


def _part(result: MoveResult, results: UpgradeResults, style: Style) -> Chapter:
    chosen = result.chosen
    findings = [each.findings for each in chosen.assessments] if chosen and result.kind is SubjectKind.RELEASE else []
    ended = [
        concern
        for each in (chosen.assessments if chosen else ())
        for concern in each.findings.ended
        if _is_about(concern, result)
    ]
    sections = [
        Section("Evidence", list(_evidence(result))),
        Section("Taken in spite of", list(_overruled(result, style))),
        Section("Not taken", list(refusal_items(result, style))),
        Section(f"What {result.new_tool.title} lacks", _lacking(result)),
        Section("Roots that move", _moving_roots(result, style)),
        Section("Fixed by the move", _notes(ended)),
        Section(
            "Notes", _notes([note for each in findings for note in each.notes], f"tfwrap fix --version {result.target}")
        ),
        Section("State", list(state_items(result))),
        Section("Platforms", list(platform_items(result))),
    ]
    links = release_notes(result.subjects[0], result.target) if result.subjects else []
    return Chapter(_headline(result, results), sections, links=links)


def _is_about(concern: Concern, result: MoveResult) -> bool:
    return result.name in concern.about if result.kind is not SubjectKind.RELEASE else not concern.about


def _headline(result: MoveResult, results: UpgradeResults) -> str:
    lead = "" if list(result.roots) == ["."] else f"{few(result.roots)}: "
    current = shown(result.current or "")
    if result.target and results.is_interrupted:
        return f"{lead}{result.name} {current} agrees with {shown(result.target)}"
    if result.target:
        target = f"{result.new_tool.title} {result.target}" if result.new_tool != result.tool else shown(result.target)
        where = f"in {some_of(tuple(result.files))}" if result.files else "on this machine (`tfwrap lock` shares that)"
        return f"{lead}{'would move' if results.dry_run else 'moved'} {result.name} {current} to {target} {where}"
    if result.error and not (result.is_refusal and result.versions):
        return f"{lead}{result.name} not upgraded: {result.error}"
    kept = f", and {'would get' if results.dry_run else 'gets'} {some_of(tuple(result.files))}" if result.files else ""
    return f"{lead}{result.name} stays on {current}{kept}: {_why_it_stays(result)}"


def _why_it_stays(result: MoveResult) -> str:
    noun = noun_for(result)
    if not result.versions:
        return f"there is no newer {noun} on this machine" if result.unlisted else f"there is no newer {noun}"
    if waiting := result.with_status(Status.LEFT_BEHIND):
        return f"it cannot go as far as the others; the next upgrade can take it to {waiting.version}"
    if untold := result.with_status(Status.CANNOT_TELL):
        return f"a rehearsal cannot tell whether {shown(untold.version)} is safe"
    nearest = next(
        (each for each in reversed(result.refused) if each.status is not Status.PASSED_OVER), result.versions[-1]
    )
    if nearest.status is Status.DISAGREES:
        return f"{shown(nearest.version)} disagrees in a rehearsal"
    if nearest.reasons and not is_of_a_rule(nearest.reasons[0]):
        return f"{shown(nearest.version)} {nearest.reasons[0]}"
    if nearest.reasons and result.kind is not SubjectKind.RELEASE:
        return f"{shown(nearest.version)} {cause((), nearest.reasons)}"
    return f"every newer {noun} is held back"


def _evidence(result: MoveResult) -> Iterator[Item]:
    deciding = result.deciding
    evidence = deciding.evidence if deciding else None
    is_release = result.kind is SubjectKind.RELEASE
    if result.unlisted:
        yield Item(f"only the releases on this machine were considered, as {result.unlisted}")
    if (
        deciding is None
        or evidence is None
        or not (is_release or deciding.status is Status.CHOSEN or deciding.is_untold)
    ):
        return
    verdicts = [] if deciding is result.first_disagreement else verdict_items(deciding.trials)
    yield Item(f"{evidence.basis}: {_meaning(result, deciding)}", inner=verdicts)
    yield from omission_items(deciding.trials)
    if is_release and evidence.unread:
        yield Item(f"no rule read {some_of(evidence.unread)}")
    if is_release:
        yield Item(f"{evidence.coverage}{'' if evidence.coverage.known else f'. {NEWER_CATALOGUE}'}")


def _meaning(result: MoveResult, deciding: VersionResult) -> str:
    trials, is_release = deciding.trials, result.kind is SubjectKind.RELEASE
    verdict, basis = worst(trial.verdict for trial in trials), weakest_basis(trials)
    if basis is Basis.RULES:
        return (
            "the catalogue alone; no binary has confirmed it"
            if is_release
            else "the catalogue and `init` alone; no plan has confirmed it"
        )
    if basis is Basis.VALIDATE:
        runs = f"{VALIDATIONS} runs of " if is_release else ""
        outcome = (
            f"`init` and {runs}`validate` pass" if verdict is not Verdict.DIFFERS else "`init` and `validate` were run"
        )
        return f"{outcome}; plans were not compared{' for every root' if len(result.roots) > 1 else ''}"
    if verdict is Verdict.CANNOT_TELL:
        return "the plans show no difference, but they are not enough to be sure"
    if verdict is Verdict.AGREES:
        rest = "" if all(each.left_nothing_out for each in trials) else ", where those could be compared"
        rest += ", apart from what is accepted" if any(each.comparison.accepted for each in trials) else ""
        return f"both {noun_for(result)}s plan the same actions and values{rest}"
    return f"the current {noun_for(result)} planned, and the candidates were compared with it"


def _overruled(result: MoveResult, style: Style) -> Iterator[Item]:
    if chosen := result.chosen:
        for item in (*reason_items(chosen.reasons), *disagreement_items(chosen.trials, style.values)):
            yield item._replace(text=Line(f"{shown(chosen.version)} ", item.text))


def _notes(concerns: Sequence[Concern], fix_command: str = "") -> list[Item]:
    items = []
    for concern in by_rule(concerns):
        fix = f"; `{fix_command}` has a fix" if fix_command and concern.has_fix else ""
        items.append(Item(f"{concern}{fix}", () if concern.is_deprecation else concern.upstream))
    return items


def lacking_in(result: MoveResult) -> list[Concern]:
    assessments = result.deciding.assessments if result.deciding else ()
    return list(dict.fromkeys(concern for each in assessments for concern in each.findings.lacking))


def _lacking(result: MoveResult) -> list[Item]:
    if result.new_tool == result.tool or not result.versions:
        return []
    items = [concern_item(concern, str(concern)) for concern in by_rule(lacking_in(result))]
    return items or [Item("nothing that this project uses, as far as the rules know")]


def _moving_roots(result: MoveResult, style: Style) -> list[Item]:
    """Name every root with its old version, unless their verdicts have said as much."""
    by_current: dict[str, dict[str, None]] = {}
    for subject in result.subjects:
        by_current.setdefault(shown(subject.current or ""), {})[style.world.shown(subject.root.directory)] = None
    if result.chosen is None or len(result.roots) < 2 or (len(by_current) == 1 and result.chosen.trials):
        return []
    return [Item(f"from {current}: {series(list(roots))}") for current, roots in by_current.items()]


def _totals_lines(results: UpgradeResults) -> Iterator[str]:
    if results.asked_release:
        yield _totals_line(results.releases, results, "root", "roots")
    if results.asked_dependencies and results.dependencies:
        yield _totals_line(results.dependencies, results, "provider or module", "providers and modules")
    elif results.asked_dependencies and results.lacks_configuration:
        yield "no provider or module was looked at; `--recursive` looks in the subfolders"
    elif results.asked_dependencies and not results.is_interrupted:
        yield "no provider or module is held by a lock, an exact version or a tag, so none can move"


def _totals_line(some: Sequence[MoveResult], results: UpgradeResults, noun: str, plural: str) -> str:
    counts = totals(some)
    verb = "would move" if results.dry_run else "moved"
    part_way = f" ({counts.part_way} not to the newest)" if counts.part_way else ""
    return (
        f"{counted(counts.all, noun, plural)}: {counts.moved} {verb}{part_way}, "
        f"{counts.held} held back, {counts.up_to_date} up to date, {counts.failed} failed"
    )
