"""What rehearsals found, for people and for programs. It names objects and attributes, and never a value."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from tfwrap.assessment.verdicts import Trial, Verdict, worst
from tfwrap.base.text import series
from tfwrap.project.evidence import some_of
from tfwrap.rehearsal.checkout import MOST_OF_REPOSITORY
from tfwrap.rehearsal.differences import Difference
from tfwrap.rehearsal.failures import Failure
from tfwrap.rehearsal.plans import NOTHING
from tfwrap.report.outline import Item

_MOST_DIFFERENCES = 20  # for each root; the JSON has them all


def folded_by_root(trials: Iterable[Trial], lines: Callable[[Trial], Iterable[str]]) -> dict[str, list[str]]:
    """Return each line once, with the names of the roots that have it."""
    roots: dict[str, dict[str, None]] = {}
    for trial in trials:
        for line in lines(trial):
            roots.setdefault(line, {})[trial.name] = None
    return {line: list(names) for line, names in roots.items()}


def _with_roots(trials: Iterable[Trial], lines: Callable[[Trial], Iterable[str]]) -> list[Item]:
    items = []
    for line, names in folded_by_root(trials, lines).items():
        items.append(Item(line if names == ["."] else f"in {some_of(tuple(names))}, {line}"))
    return items


def verdict_items(trials: Sequence[Trial]) -> list[Item]:
    """Give every root its verdict and its pending changes. The worst come first."""
    ordered = sorted(trials, key=lambda trial: -list(Verdict).index(trial.verdict))
    folded = folded_by_root(ordered, lambda trial: [verdict_line(trial)])
    return [Item(line if names == ["."] else f"{series(names)}: {line}") for line, names in folded.items()]


def verdict_line(trial: Trial) -> str:
    pending, planned = trial.comparison.pending, trial.comparison.planned
    if pending is None or (trial.comparison.no_plan and planned is None):
        return short_verdict([trial]) if trial.verdict is Verdict.AGREES else f"{trial.verdict}; no plan"
    if planned == pending:
        return f"{trial.verdict}; both plan {pending}"
    own = f"plans {planned}, and " if planned else ""
    return f"{trial.verdict}; {own}{trial.baseline} plans {pending}"


def short_verdict(trials: Sequence[Trial]) -> str:
    verdict = worst(trials)
    if verdict is Verdict.AGREES and not all(trial.compared_plans for trial in trials):
        return "passes `validate`; no plan"
    return verdict


def difference_items(trials: Iterable[Trial]) -> list[Item]:
    return _with_roots(trials, difference_lines)


def difference_lines(trial: Trial) -> Iterator[str]:
    found = trial.comparison
    if found.failure:
        yield str(found.failure)
    for difference in found.differences[:_MOST_DIFFERENCES]:
        yield _difference(difference, trial.baseline)
    if len(found.differences) > _MOST_DIFFERENCES:
        yield f"{len(found.differences) - _MOST_DIFFERENCES} more objects differ"


def _difference(difference: Difference, baseline: str) -> str:
    address, old, new = difference.address, difference.current_action, difference.candidate_action
    if difference.only_sensitivity:
        return f"would change what is sensitive in {_spot(difference)}"
    if old == new:
        return f"plans other {'messages' if new == 'fail' else 'values'} for {_spot(difference)}"
    if "fail" in (old, new):
        return f"would {'fail' if new == 'fail' else 'pass'} {address}; {baseline} does not"
    verb, comma, manner = new.partition(", ")
    does = f"would {verb} {address}{comma}{manner}"
    if verb == NOTHING:
        does = f"would not change {address}{comma}{manner}"
    text = f"{does}; {baseline} plans {old if old.startswith(NOTHING) else f'to {old}'}"
    if difference.attributes:
        return f"{text} (differs in {', '.join(difference.attributes)})"
    return f"{text} (no value differs, so it may only mark one as sensitive)" if new == "update" else text


def _spot(difference: Difference) -> str:
    if not difference.attributes:
        return difference.address
    return f"{difference.address} ({', '.join(difference.attributes)})"


def omission_items(trials: Iterable[Trial]) -> list[Item]:
    """Say what was not compared, and why."""
    return _with_roots(trials, _omissions)


def _omissions(trial: Trial) -> Iterator[str]:
    found = trial.comparison
    if found.no_plan:
        side = "the new release" if found.no_plan.legacy_provider and found.pending else trial.baseline
        yield f"no plan, because on {side} {found.no_plan}"
    yield from map(str, found.doubts)
    if found.unsteady:
        yield f"not compared, as they differ between any two plans: {some_of(tuple(map(_spot, found.unsteady)))}"
    if found.unknown:
        yield f"not compared, as only `apply` will know them: {some_of(tuple(map(_spot, found.unknown)))}"
    if found.workspaces_left_out:
        yield f"these workspaces were not rehearsed: {series(list(found.workspaces_left_out))}"
    if found.is_partial:
        yield "only what the flags of `plan` select was compared"
    if not found.copy_is_whole:
        yield f"the repository has over {MOST_OF_REPOSITORY}, so the farthest were only linked"


def init_items(trials: Sequence[Trial], command: str) -> list[Item]:
    """Say where `init` must run before the next `plan`."""

    def steps(trial: Trial) -> Iterator[str]:
        if trial.comparison.needs_reconfigure:
            yield f"run `{command} init -reconfigure`, with any -backend-config as before; the state stays where it is"
        elif trial.comparison.needs_init:
            yield f"run `{command} init`"

    by_root = [trial._replace(comparison=trial.comparison._replace(workspace="default")) for trial in trials]
    folded = folded_by_root(by_root, steps)
    return [Item(line if names == ["."] else f"in {series(names)}, {line}") for line, names in folded.items()]


def trial_fields(trial: Trial) -> dict[str, object]:
    found = trial.comparison
    not_compared = [each._asdict() | {"because": "unsteady"} for each in found.unsteady]
    not_compared += [each._asdict() | {"because": "unknown"} for each in found.unknown]
    is_untold = trial.verdict is Verdict.CANNOT_TELL
    return {
        "root": trial.root,
        "workspace": found.workspace,
        "basis": str(trial.basis),
        "verdict": str(trial.verdict),
        "agrees": trial.verdict is Verdict.AGREES,
        "failure": _failure(found.failure),
        "differences": [difference._asdict() for difference in found.differences],
        "not_compared": not_compared,
        "no_plan_because": _failure(found.no_plan),
        "cannot_tell_because": [str(each) for each in trial.obstacles] if is_untold else [],
        "pending": found.pending._asdict() if found.pending else None,
        "planned": found.planned._asdict() if found.planned else None,
        "workspaces_left_out": found.workspaces_left_out,
        "copy_is_whole": found.copy_is_whole,
    }


def _failure(failure: Failure | None) -> dict[str, str] | None:
    return {"step": failure.step, "message": failure.message} if failure else None
