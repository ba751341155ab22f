"""What rehearsals found, as the items of a report. What several roots have in common is said once."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from tfwrap.assessment.verdicts import NO_STATE, Trial, Verdict, worst
from tfwrap.base.text import counted, series
from tfwrap.project.evidence import some_of
from tfwrap.rehearsal.accepting import entries_to_paste
from tfwrap.rehearsal.checkout import MOST_OF_REPOSITORY
from tfwrap.rehearsal.comparison import HiddenChange
from tfwrap.rehearsal.differences import Difference
from tfwrap.rehearsal.failures import Diagnostic
from tfwrap.rehearsal.unplanned import Unplanned, UnplannedKind
from tfwrap.report.differences import listed, move_line
from tfwrap.report.outline import Code, Item, Line

_MOST_LINES = 20  # of one list, for each root; the JSON has them all
_MOST_NAMED = 3  # in one sentence
_MOST_ENTRIES = 30
_UNPLANNED = {
    UnplannedKind.LOST_PREVENT_DESTROY: "is no longer protected by `prevent_destroy`",
    UnplannedKind.NEW_PROVISIONER: "has a new provisioner",
    UnplannedKind.CHANGED_PROVISIONER: "has a provisioner whose code changes",
    UnplannedKind.LOST_PROVISIONER: "loses a provisioner",
    UnplannedKind.NEW_PROGRAM: "runs a new program",
    UnplannedKind.CHANGED_PROGRAM: "runs a program whose code or arguments change",
    UnplannedKind.NEW_PROVIDER: "is a new provider",
}

Items = Callable[[Trial], Iterable[Item]]


def _with_roots(trials: Iterable[Trial], items_of: Items) -> Iterator[tuple[Item, tuple[str, ...]]]:
    """Yield each item once, with the names of the roots that have it. A lone root in this folder has no name."""
    found: dict[str, tuple[Item, dict[str, None]]] = {}
    for trial in trials:
        for item in items_of(trial):
            _, names = found.setdefault(repr(item), (item, {}))
            names[trial.name] = None
    for item, names in found.values():
        yield item, () if list(names) == ["."] else tuple(names)


def _sentences(trials: Iterable[Trial], items_of: Items) -> list[Item]:
    """Start each sentence with the roots that it is about."""
    return [
        item._replace(text=Line(f"in {some_of(names)}, ", item.text)) if names else item
        for item, names in _with_roots(trials, items_of)
    ]


def _under_roots(trials: Iterable[Trial], items_of: Items) -> list[Item]:
    """Put the items under the roots that they are about."""
    groups: dict[tuple[str, ...], list[Item]] = {}
    for item, names in _with_roots(trials, items_of):
        groups.setdefault(names, []).append(item)
    own = groups.pop((), [])
    return [*own, *(Item(f"in {some_of(names)}:", inner=items) for names, items in groups.items())]


def _capped(lines: Sequence[str], noun: str, plural: str = "") -> list[Item]:
    items = [Item(line) for line in lines[:_MOST_LINES]]
    if left_out := len(lines) - len(items):
        more = counted(left_out, f"more {noun}", f"more {plural or noun + 's'}")
        items.append(Item(f"and {more}; `--format json` has them all"))
    return items


def _some(names: Sequence[str]) -> Line:
    """Join the first few names, and count the rest."""
    shown = list(names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        shown.append(f"{len(names) - _MOST_NAMED:,} more")
    joiners = [*[", "] * (len(shown) - 2), " and ", ""][-len(shown) :]
    return Line(*(Line(name, joiner) for name, joiner in zip(shown, joiners, strict=True)))


def verdict_items(trials: Sequence[Trial]) -> list[Item]:
    """Give every root its verdict and its pending changes. The worst come first."""
    ordered = sorted(trials, key=lambda trial: -list(Verdict).index(trial.verdict))
    found = _with_roots(ordered, lambda trial: [Item(verdict_line(trial))])
    return [Item(Line(f"{series(list(names))}: ", item.text)) if names else item for item, names in found]


def verdict_line(trial: Trial) -> str:
    pending, planned = trial.comparison.pending, trial.comparison.planned
    if pending is None or (trial.comparison.no_plan and planned is None):
        return short_verdict([trial]) if trial.verdict is Verdict.AGREES else Line(_with_cause(trial), "; no plan")
    if planned == pending:
        return Line(_with_cause(trial), f"; both plan {pending}")
    own = f"the new plan has {planned}, and " if planned else ""
    return Line(_with_cause(trial), f"; {own}{trial.baseline} plans {pending}")


def _with_cause(trial: Trial) -> str:
    """Return the verdict, and what differs if something does."""
    found = trial.comparison
    if trial.verdict is Verdict.DIFFERS and found.failure:
        return f"differs, because {found.failure.outcome}"
    if trial.verdict is Verdict.DIFFERS and found.differences:
        return Line("differs in ", _some([Code(each.address) for each in found.differences]))
    if found.accepted:
        return f"{trial.verdict}, with {counted(len(found.accepted), 'difference')} accepted"
    return trial.verdict


def short_verdict(trials: Sequence[Trial]) -> str:
    verdict = worst(trial.verdict for trial in trials)
    if verdict is Verdict.AGREES and not all(trial.compared_plans for trial in trials):
        return "passes `validate`; no plan"
    return verdict


def disagreement_items(trials: Sequence[Trial], values: bool = False) -> list[Item]:
    """List the errors, and then the differences."""
    return [*error_items(trials), *difference_items(trials, values)]


def error_items(trials: Iterable[Trial]) -> list[Item]:
    """List every error of each candidate that fails."""
    return _sentences(trials, _errors)


def _errors(trial: Trial) -> Iterator[Item]:
    failure = trial.comparison.failure
    if failure and len(failure.errors) > 1:
        heading = f"{failure.outcome} with {len(failure.errors):,} errors:"
        yield Item(heading, inner=_capped([_diagnostic_line(each) for each in failure.errors], "error"))
    elif failure:
        yield Item(str(failure))


def _diagnostic_line(diagnostic: Diagnostic) -> str:
    place = Line(" (", Code(diagnostic.place), ")") if diagnostic.place else ""
    return Line(diagnostic.summary, place, f": {diagnostic.detail}" if diagnostic.detail else "")


def difference_items(trials: Iterable[Trial], values: bool = False) -> list[Item]:
    """List the objects that differ. Without `values`, no value shows but true, false and null."""
    return _under_roots(trials, lambda trial: listed(trial.comparison.differences, trial.baseline, values))


def accepted_items(trials: Iterable[Trial], values: bool = False) -> list[Item]:
    return _under_roots(trials, lambda trial: listed(trial.comparison.accepted, trial.baseline, values))


def paste_items(differences: Mapping[tuple[str, str], Sequence[Difference]]) -> list[Item]:
    """Give the [[accept]] entries for differences, which are listed by the entry's `move` and `up_to`."""
    texts = [entries_to_paste(found, move, up_to) for (move, up_to), found in differences.items()]
    entries = [entry.strip() for text in texts if text for entry in text.split("\n\n")]
    if not entries:
        return []
    part = f" (the first {_MOST_ENTRIES} entries of {len(entries):,})" if len(entries) > _MOST_ENTRIES else ""
    text = f"to accept these differences, add this to .tfwrap.toml and give your reason{part}:"
    return [Item(text, block="\n\n".join(entries[:_MOST_ENTRIES]), language="toml")]


def warning_items(trials: Iterable[Trial]) -> list[Item]:
    """List the warnings that only the candidate gives. Those that say the same share a line."""
    return _sentences(trials, _warnings)


def _warnings(trial: Trial) -> list[Item]:
    places: dict[tuple[str, str], list[str]] = {}
    for warning in trial.comparison.warnings:
        places.setdefault((warning.summary, warning.detail), []).extend(filter(None, [Code(warning.place)]))
    lines = [
        Line(summary, Line(" (", _some(where), ")") if where else "", f": {detail}" if detail else "")
        for (summary, detail), where in places.items()
    ]
    return _capped(lines, "warning")


def moved_items(trials: Iterable[Trial]) -> list[Item]:
    """List the objects that the candidate has at another address."""
    return _sentences(trials, lambda trial: _capped([move_line(each) for each in trial.comparison.moved], "move"))


def unplanned_items(trials: Iterable[Trial]) -> list[Item]:
    """List what the candidate changes that no plan shows."""
    return _sentences(trials, lambda trial: _capped(list(map(_unplanned, trial.comparison.unplanned)), "change"))


def _unplanned(change: Unplanned) -> str:
    place = Line(" (", Code(f"{change.path}:{change.line}"), ")") if change.path else ""
    return Line(Code(change.address), f" {_UNPLANNED[change.kind]}", place)


def omission_items(trials: Iterable[Trial]) -> list[Item]:
    """Say what was not compared, and why."""
    return _sentences(trials, lambda trial: map(Item, _omissions(trial)))


def _omissions(trial: Trial) -> Iterator[str]:
    found = trial.comparison
    if found.no_plan:
        side = "the new release" if found.no_plan.legacy_provider and found.pending else trial.baseline
        yield f"no plan, because on {side} {found.no_plan}"
    if trial.lacks_state:
        yield NO_STATE
    for doubt in found.doubts:
        yield Line(*doubt.sentence(_spots(doubt.differences))) if isinstance(doubt, HiddenChange) else str(doubt)
    if found.unsteady:
        yield Line("these values differ between any two plans, so they were not compared: ", _spots(found.unsteady))
    if found.unknown:
        yield Line("only `apply` will know these values, so they were not compared: ", _spots(found.unknown))
    if found.workspaces_left_out:
        yield f"these workspaces were not rehearsed: {series(list(found.workspaces_left_out))}"
    if found.is_partial:
        yield "only what the flags of `plan` select was compared"
    if not found.copy_is_whole:
        yield f"the repository has over {MOST_OF_REPOSITORY}, so the copy leaves some out, first those that git ignores"


def _spots(differences: Sequence[Difference]) -> Line:
    return _some([_spot(each) for each in differences])


def _spot(difference: Difference) -> Line:
    attributes = f" ({', '.join(difference.attributes)})" if difference.attributes else ""
    return Line(Code(difference.address), attributes)


def init_items(trials: Sequence[Trial], command: str) -> list[Item]:
    """Say where `init` must run before the next `plan`."""

    def steps(trial: Trial) -> Iterator[Item]:
        if trial.comparison.needs_reconfigure:
            flags = "with any -backend-config as before"
            yield Item(f"run `{command} init -reconfigure`, {flags}; the state stays where it is")
        elif trial.comparison.needs_init:
            yield Item(f"run `{command} init`")

    by_root = [trial._replace(comparison=trial.comparison._replace(workspace="default")) for trial in trials]
    found = _with_roots(by_root, steps)
    return [Item(f"in {series(list(names))}, {item.text}") if names else item for item, names in found]
