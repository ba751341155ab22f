"""The report of `tfwrap rehearse`, for a terminal or a pull request."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tfwrap.assessment.assessments import Assessment
from tfwrap.assessment.checks.unit_inputs import STALE_INPUT
from tfwrap.assessment.reasons import Concern
from tfwrap.assessment.verdicts import Trial, Verdict
from tfwrap.base.text import counted, series
from tfwrap.project.evidence import some_of
from tfwrap.rehearsal.differences import Difference
from tfwrap.rehearsal.plans import Counts
from tfwrap.report.assessments import (
    Style,
    agreement,
    as_clause,
    cause,
    circumstances,
    differences_in,
    later_error_items,
    name_in_entry,
    outgrown_items,
    side_effect_sections,
    stateless_items,
    trials_of,
    way_on,
)
from tfwrap.report.mends import mend_sections
from tfwrap.report.outline import Chapter, Item, Line, Section, markdown_block, text_block, within_limit
from tfwrap.report.reasons import few, is_of_a_rule
from tfwrap.report.release_notes import release_notes
from tfwrap.report.trials import disagreement_items, omission_items, paste_items, verdict_items
from tfwrap.versions.subjects import WrittenMove, numbered, shown
from tfwrap.workflows.rehearse.results import Review, RootReview

_SHORT_COMMIT = 7
_MOST_IN_HEADLINE = 3
_NO_ROOT = "."
Alike = Sequence[RootReview]  # roots that have the same moves, the same verdict and the same moves to blame


def render_text(review: Review, style: Style) -> str:
    return "\n\n".join("\n".join(text_block(part)) for part in _parts(review, style)) + "\n"


def render_markdown(review: Review, style: Style) -> str:
    first, *others = map(markdown_block, _parts(review, style))
    return within_limit([first, *(f"#{block}" for block in others)], "")


def _parts(review: Review, style: Style) -> list[Chapter]:
    found = groups(review)
    written = [Section("Changed files", [Item(path) for path in review.written])]
    if not found:
        return [Chapter(headline(review), written)]
    why, next_step = _why(found[0]), _next_step(review, found[0], style)
    if len(found) == 1:
        return [Chapter(headline(review), [*sections(review, found[0], style), *written], why, next_step)]
    parts = [Chapter(_title(group), sections(review, group, style)) for group in found]
    return [Chapter(headline(review), written, why, next_step), *parts]


def headline(review: Review) -> str:
    if review.is_interrupted:
        known = headline(replace(review, is_interrupted=False)) if review.results else "no root has a verdict"
        return f"interrupted; so far, {known}"
    if review.is_identical and review.base == "HEAD":
        return "no version moved: the working tree is as HEAD has it; `--base REF` judges a branch"
    if not review.results:
        return f"no version moved since {review.base} ({review.commit[:_SHORT_COMMIT]})"
    if len(review.results) == 1:
        return _title(review.results)
    tally = []
    for verdict in reversed(Verdict):
        if count := sum(result.verdict is verdict for result in review.results):
            tally.append(f"{verdict} in {counted(count, 'root')}")
    return f"{_moved(review.results)}: {', '.join(tally)}{circumstances(_trials(review.results))}"


def _moved(results: Alike) -> str:
    moves = tuple(dict.fromkeys(str(move) for result in results for move in result.moves))
    files = tuple(dict.fromkeys(each.file for result in results for each in result.refusals if each.file))
    if len(moves) > _MOST_IN_HEADLINE:
        return f"{len(moves)} moves of {few(list({move.name: None for result in results for move in result.moves}))}"
    if moves:
        return series(list(moves))
    return f"the change to {some_of(files)}" if files else "the change"


def groups(review: Review) -> list[Alike]:
    """The worst come first."""
    alike: dict[object, list[RootReview]] = {}
    for result in sorted(review.results, key=lambda each: -list(Verdict).index(each.verdict)):
        key = result.verdict, *map(str, result.moves), None, *map(str, result.blamed), result.only_together
        alike.setdefault((*key, bool(result.refusals), result.uses_base_code), []).append(result)
    return list(alike.values())


def _title(group: Alike) -> str:
    roots = tuple(result.root for result in group)
    where = "" if roots == (_NO_ROOT,) else f" in {some_of(roots)}"
    verdict = "broken" if group[0].refusals else group[0].verdict
    return f"{_moved(group)}: {verdict}{where}{circumstances(_trials(group))}"


def _assessments(group: Alike) -> list[Assessment]:
    return [result.assessment for result in group if result.assessment]


def _trials(group: Alike) -> list[Trial]:
    return trials_of(_assessments(group))


def _why(group: Alike) -> str:
    first = group[0]
    if first.refusals:
        return _in(first, first.refusals[0].message)
    if first.obstacle or first.assessment is None:
        return _in(first, first.obstacle)
    if first.verdict is Verdict.AGREES:
        return agreement(_trials(group))
    move, found = next(iter(first.blamed.items()), (None, first.assessment))
    names = [each.target for each in first.blamed] if first.only_together else [move.target] if move else []
    subject = series(names) if len(names) == 1 and not first.is_guess else "the upgrade"
    suspects = (
        f"; the likely cause is {series([each.target for each in first.blamed])}"
        if first.is_guess and not first.only_together
        else ""
    )
    found = first.assessment if first.is_guess else found
    return _in(first, Line(f"{subject} ", cause(found.telling_trials, found.holds), suspects))


def _next_step(review: Review, group: Alike, style: Style) -> str:
    first = group[0]
    if first.refusals:
        return as_clause(first.refusals[0].workaround) or 'mend what is under "Broken"'
    if first.obstacle:
        return "mend that, and run it again"
    if first.verdict is Verdict.AGREES:
        has_remarks = any(section.items for section in side_effect_sections(_trials(group), style))
        if review.written:
            return "review the edits, and commit them"
        if not style.is_fixing and any(_stale_inputs(each) for each in _assessments(group)):
            return "run `tfwrap rehearse --fix`, as Terragrunt may now ignore an input"
        return "read the notes below, and merge it" if has_remarks else "merge it"
    if _seems_applied(_trials(group)):
        return "check whether this change has been applied already, as only the old versions plan any change"
    found = [(move, review.alternatives.get(str(move))) for move in first.blamed]
    instead = [f"{move.name} {each.version}" for move, each in found if each and each.version]
    ways = [
        f"take {series(instead)} instead" if instead else "",
        way_on(_assessments(group), style),
    ]
    return ", or ".join(filter(None, ways))


def _seems_applied(trials: Sequence[Trial]) -> bool:
    differing = [trial.comparison for trial in trials if trial.comparison.differences]
    return bool(differing) and all(each.planned == Counts() != each.pending for each in differing)


def sections(review: Review, group: Alike, style: Style) -> list[Section]:
    trials, assessments = _trials(group), _assessments(group)
    refusals = [_finding(each) for result in group for each in result.refusals]
    obstacles = [Item(_in(result, result.obstacle)) for result in group if result.obstacle]
    edits = "Edits" if group[0].verdict is Verdict.AGREES else "Edits that help, and were not written"
    return [
        Section("Suspected" if group[0].is_guess else "To blame", list(_blame(review, group[0]))),
        Section("Broken", _distinct(refusals)),
        Section(
            "Differences",
            disagreement_items(trials, style.values) + later_error_items(assessments) + _distinct(list(_unmet(trials))),
        ),
        Section("Reasons", _distinct([item for result in group for item in _reasons(result)])),
        Section("Rules", _distinct([item for each in assessments for item in _rules(each)])),
        *mend_sections([mend for each in assessments for mend in each.mends], style.world, edits, style.values),
        *side_effect_sections(trials, style),
        Section("Not compared", obstacles + omission_items(trials) + stateless_items(assessments, style.world)),
        Section("To accept", [*outgrown_items(assessments, style.world), *paste_items(_to_accept(group))]),
        Section("Baseline", _distinct([item for result in group for item in _baseline(result)])),
        Section("Plans", verdict_items(trials)),
        Section("Moved", list(_places(group, style))),
    ]


def _to_accept(group: Alike) -> dict[tuple[str, str], list[Difference]]:
    """List each difference under the move that is blamed for its object, or else under the first that is blamed."""
    found: dict[tuple[str, str], list[Difference]] = {}
    for result in (each for each in group if each.blamed):
        owners = {fault.address: move for move, each in [*result.blamed.items()][::-1] for fault in each.faults}
        for difference in differences_in(result.trials):
            move = owners.get(difference.address) or next(iter(result.blamed))
            found.setdefault((name_in_entry(move.subject), shown(numbered(move.new) or move.new)), []).append(
                difference
            )
    return found


def _unmet(trials: Sequence[Trial]) -> Iterator[Item]:
    for failure in (trial.comparison.failure for trial in trials):
        if failure and failure.unmet:
            needed = f"{failure.unmet.provider.short} must be {', '.join(failure.unmet.terms)}"
            yield Item(f"{needed}; once those constraints agree, run `init -upgrade` and commit the lock")


def _in(result: RootReview, text: str) -> str:
    return text if result.root == _NO_ROOT else Line(f"in {result.root}, ", text)


def _distinct(items: Sequence[Item]) -> list[Item]:
    return list({item.text: item for item in items}.values())


def _blame(review: Review, result: RootReview) -> Iterator[Item]:
    if result.only_together:
        yield Item(f"{series([move.target for move in result.blamed])} together")
    for move in result.blamed:
        advice = _alternative(review, move)
        if advice or not result.only_together:
            edit = ", or an edit to the code" if result.uses_base_code else ""
            yield Item("; ".join(filter(None, [move.target + edit, advice])))
    if result.has_tied_moves:
        yield Item("the moves could not be tried one by one, as some do not run without the others")


def _alternative(review: Review, move: WrittenMove) -> str:
    found = review.alternatives.get(str(move))
    if found is None:
        return ""
    if found.version:
        return f"the newest that agrees is {found.version}"
    if found.error:
        return f"no other version was tried, because {found.error}"
    return f"no version after {move.old} was found to agree"


def _finding(concern: Concern, ending: str = "") -> Item:
    inner = [Item(text) for text in (*concern.details, concern.workaround) if text]
    subject = f"{concern.about}: " if concern.about else ""
    return Item(f"{concern.severity} {concern.cited}: {subject}{concern.message}{ending}", concern.upstream, inner)


def _reasons(result: RootReview) -> Iterator[Item]:
    for reason in result.assessment.holds if result.assessment else ():
        if not is_of_a_rule(reason) and not reason.need:
            about = [
                move.target for move in result.moves if move.subject.name == reason.subject or len(result.moves) == 1
            ]
            yield Item(_in(result, f"{next(iter(about), 'the change')} {reason}"))


def _rules(assessment: Assessment) -> Iterator[Item]:
    for reason in assessment.findings.reasons:
        if reason.concern and is_of_a_rule(reason):
            yield _finding(
                reason.concern,
                "" if reason in assessment.holds else "; the old release has an error, so this holds nothing back",
            )
    yield from map(_finding, dict.fromkeys([*assessment.possible_causes, *_stale_inputs(assessment)]))
    for concern in assessment.findings.settled:
        yield _finding(concern, "; the plans show that it does not strike here")._replace(inner=())


def _stale_inputs(assessment: Assessment) -> list[Concern]:
    return [each for each in assessment.findings.notes if each.rule == STALE_INPUT]


def _baseline(result: RootReview) -> Iterator[Item]:
    if result.renamed_from:
        yield Item(f"{result.root} was {result.renamed_from}")
    if result.uses_base_code:
        text = "the plan was compared with that of the base's own code, so your other edits count too"
        failure = result.old_versions_fail
        inner = [Item(f"today's code does not run on the old versions, where {failure}")] if failure else []
        yield Item(_in(result, text), inner=inner)


def _places(group: Alike, style: Style) -> Iterator[Item]:
    alike: dict[str, list[WrittenMove]] = {}
    for move in (move for result in group for move in result.moves):
        alike.setdefault(str(move), []).append(move)
    for name, moves in alike.items():
        places = tuple({f"{style.world.shown(move.path)}:{move.line}": None for move in moves if move.path})
        yield Item(f"{name} ({some_of(places)})" if places else name, release_notes(moves[0].subject, moves[0].new))
