"""The report of `tfwrap rehearse`, for a terminal or a pull request. It names objects, and never a value."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfwrap.base.text import counted, series
from tfwrap.base.world import World
from tfwrap.report.outline import Item, Section, markdown_block, text_block, within_limit
from tfwrap.report.trials import (
    disagreement_items,
    moved_items,
    omission_items,
    unplanned_items,
    verdict_items,
    warning_items,
)
from tfwrap.project.evidence import some_of
from tfwrap.project.findings import Reported
from tfwrap.assessment.verdicts import Trial, Verdict
from tfwrap.workflows.revision.moves import Move
from tfwrap.workflows.revision.results import Review, RootResult

_SHORT_COMMIT = 7
_NO_ROOT = "."


class Group(NamedTuple):
    """The roots that have the same moves, the same verdict and the same moves to blame."""

    results: Sequence[RootResult]

    @property
    def first(self) -> RootResult:
        return self.results[0]


def render_text(review: Review, world: World) -> str:
    lines = text_block(headline(review), [])
    for group in groups(review):
        block = text_block(_title(group), sections(review, group, world))
        lines += ["", *block] if len(groups(review)) > 1 else block[1:]
    return "\n".join([*lines, ""])


def render_markdown(review: Review, world: World) -> str:
    found = groups(review)
    if len(found) == 1:
        return within_limit([markdown_block(headline(review), sections(review, found[0], world))], "")
    blocks = ["#" + markdown_block(_title(group), sections(review, group, world)) for group in found]
    return within_limit([markdown_block(headline(review), []), *blocks], "")


def headline(review: Review) -> str:
    if review.is_identical and review.base == "HEAD":
        return "no version moved: the working tree is as HEAD has it; `--base REF` judges a branch"
    if not review.results:
        return f"no version moved since {review.base} ({review.commit[:_SHORT_COMMIT]})"
    moved = _moved(review.results)
    if len(review.results) == 1:
        return _title(Group(review.results))
    tally = []
    for verdict in reversed(Verdict):
        if count := sum(result.verdict is verdict for result in review.results):
            tally.append(f"{verdict} in {counted(count, 'root')}")
    return f"{moved}: {', '.join(tally)}"


def _moved(results: Sequence[RootResult]) -> str:
    moves = tuple(dict.fromkeys(str(move) for result in results for move in result.moves))
    if moves:
        return some_of(moves)
    return "a lock or a constraint" if any(result.refusals for result in results) else "the versions"


def groups(review: Review) -> list[Group]:
    """The worst come first."""
    alike: dict[object, list[RootResult]] = {}
    for result in sorted(review.results, key=lambda each: -list(Verdict).index(each.verdict)):
        key = result.verdict, *map(str, result.moves), None, *map(str, result.blamed), result.only_together
        alike.setdefault((*key, bool(result.refusals), result.uses_base_code), []).append(result)
    return [Group(results) for results in alike.values()]


def _title(group: Group) -> str:
    roots = tuple(result.root for result in group.results)
    where = "" if roots == (_NO_ROOT,) else f" in {some_of(roots)}"
    verdict = "broken" if group.first.refusals else group.first.verdict
    return f"{_moved(group.results)}: {verdict}{where}"


def sections(review: Review, group: Group, world: World) -> list[Section]:
    trials = [trial for result in group.results for trial in result.trials]
    refusals = [_finding(each) for result in group.results for each in result.refusals]
    obstacles = [Item(_in(result, result.obstacle)) for result in group.results if result.obstacle]
    return [
        Section("To blame", list(_blame(review, group.first))),
        Section("Broken", _distinct(refusals)),
        Section("Differences", disagreement_items(trials) + _distinct(list(_unmet(trials)))),
        Section("New warnings", warning_items(trials)),
        Section("Not in any plan", unplanned_items(trials)),
        Section("New addresses", moved_items(trials)),
        Section("Rules", _distinct([item for result in group.results for item in _rules(result)])),
        Section("Not compared", obstacles + omission_items(trials)),
        Section("Baseline", _distinct([item for result in group.results for item in _baseline(result)])),
        Section("Plans", verdict_items(trials)),
        Section("Moved", list(_places(group, world))),
    ]


def _unmet(trials: Sequence[Trial]) -> Iterator[Item]:
    for failure in (trial.comparison.failure for trial in trials):
        if failure and failure.unmet:
            needed = f"{failure.unmet.provider.short} must be {', '.join(failure.unmet.terms)}"
            yield Item(f"{needed}; once those constraints agree, run `init -upgrade` and commit the lock")


def _in(result: RootResult, text: str) -> str:
    return text if result.root == _NO_ROOT else f"in {result.root}, {text}"


def _distinct(items: Sequence[Item]) -> list[Item]:
    return list({item.text: item for item in items}.values())


def _blame(review: Review, result: RootResult) -> Iterator[Item]:
    if result.only_together:
        yield Item(f"{series([move.target for move in result.blamed])} together")
    for move in result.blamed:
        advice = alternative(review, move)
        if advice or not result.only_together:
            edit = ", or an edit to the code" if result.uses_base_code else ""
            yield Item("; ".join(filter(None, [move.target + edit, advice])))


def alternative(review: Review, move: Move) -> str:
    found = review.alternatives.get(str(move))
    if found is None:
        return ""
    if found.version:
        return f"the newest that agrees is {found.version}"
    if found.error:
        return f"no other version was tried, because {found.error}"
    return f"no version after {move.old} was found to agree"


def _finding(reported: Reported, ending: str = "") -> Item:
    place = reported.location
    where = f" ({place.file}:{place.line})" if place else ""
    details = [place.label if place else "", *(f"{each.file}:{each.line}: {each.label}" for each in reported.related)]
    inner = [Item(text) for text in (*details, reported.workaround) if text]
    subject = f"{reported.culprit}: " if reported.culprit else ""
    text = f"{reported.severity} {reported.rule}{where}: {subject}{reported.message}{ending}"
    return Item(text, reported.upstream, inner)


def _rules(result: RootResult) -> Iterator[Item]:
    for each in result.findings:
        if each.verdict is Verdict.AGREES:
            yield _finding(each.reported, "; the plans show that it does not strike here")._replace(inner=())
        else:
            yield _finding(each.reported)


def _baseline(result: RootResult) -> Iterator[Item]:
    if result.renamed_from:
        yield Item(f"{result.root} was {result.renamed_from}")
    if result.uses_base_code:
        failure = result.old_versions_fail
        because = f"on the old versions {failure}" if failure else "today's code cannot be given the old versions"
        yield Item(_in(result, f"it is the base as it was, so an edit to the code counts too, because {because}"))


def _places(group: Group, world: World) -> Iterator[Item]:
    places: dict[str, dict[str, None]] = {}
    for move in (move for result in group.results for move in result.moves):
        places.setdefault(str(move), {}).update({f"{world.shown(move.path)}:{move.line}": None} if move.path else {})
    for name, found in places.items():
        yield Item(f"{name} ({some_of(tuple(found))})" if found else name)
