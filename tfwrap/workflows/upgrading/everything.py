"""One `upgrade`: the release, then the providers and modules on top of it, and only then the files."""

from collections.abc import Callable, Iterable, Sequence

from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version
from tfwrap.project.roots import Search
from tfwrap.project.session import Root
from tfwrap.rehearsal.variant import Variant
from tfwrap.workflows.dependencies.attempts import Attempts, Leniency, Outcome
from tfwrap.workflows.rehearsing.rehearser import Rehearser
from tfwrap.workflows.upgrading.chooser import Chooser
from tfwrap.workflows.upgrading.dependency_files import DependencyFiles, NoChecksums, plan_files
from tfwrap.workflows.upgrading.dependency_results import Results
from tfwrap.workflows.upgrading.dependency_run import DependencyRun
from tfwrap.workflows.upgrading.dependency_summary import summarise
from tfwrap.workflows.upgrading.moving import all_or_none, edited_meanwhile
from tfwrap.workflows.upgrading.request import UpgradeRequest
from tfwrap.workflows.upgrading.results import Upgrade
from tfwrap.workflows.upgrading.run import ReleaseUpgrade


def upgrade(rehearser: Rehearser, roots: Sequence[Root], request: UpgradeRequest, search: Search) -> Results:
    release = ReleaseUpgrade(rehearser, roots, request, search) if request.release else None
    if release and not request.moves_dependencies:
        release.decide()
        return Results(release.carry_out(), None)

    attempts = Attempts(rehearser, Leniency(request.to is not None, request.force, request.require_plan))
    proven: list[Root] = []
    if release and request.rehearse:
        proven = _try_all_at_once(release, lambda starts: DependencyRun(attempts, roots, request, search, starts))
    starts = _variants(release.decide() if release else ())
    run = DependencyRun(attempts, roots, request, search, starts)
    run.decide()
    outcomes, files = _final(run, [root for root in proven if root in starts])
    dependencies = summarise(run, outcomes, files)
    return Results(_write(run, release, starts, files), dependencies)


def _variants(moving: Iterable[tuple[Chooser, Version]]) -> dict[Root, Variant]:
    return {judge.holding.root: chooser.variant(version) for chooser, version in moving for judge in chooser.judges}


def _try_all_at_once(release: ReleaseUpgrade, new_run: Callable[[dict[Root, Variant]], DependencyRun]) -> list[Root]:
    """If all agrees together, that rehearsal stands for the release's own. Returns the roots for which it does."""
    try:
        firsts = [(chooser, version) for chooser in release.choosers if (version := chooser.first_to_try)]
        starts = _variants(firsts)
    except TfwrapError:
        return []  # the release's own turn meets this again, and reports it
    outcomes = {each.root: each for each in new_run(starts).all_at_once() if each.root in starts} if starts else {}
    for chooser, version in firsts:
        chooser.proven = {(root, version): outcome.trials for root, outcome in outcomes.items()}
    return list(outcomes)


def _final(run: DependencyRun, proven: Sequence[Root]) -> tuple[list[Outcome], DependencyFiles]:
    """Return what was rehearsed of each root as it is to be, and the files. A move with no checksums is taken back."""
    while True:
        outcomes = run.final_outcomes(proven)
        for outcome in outcomes:
            if not outcome.allows(run.attempts.leniency):
                folder = run.session.world.shown(outcome.root.directory)
                raise TfwrapError(
                    f"{folder}: one move could not be made, and without it the others do not agree, so nothing was "
                    "changed; move the release, the providers and the modules one at a time"
                )
        try:
            return outcomes, plan_files(run, outcomes)
        except NoChecksums as error:
            in_root = [movable for movable in run.board.accepted if error.root in movable.roots]
            providers = [movable for movable in in_root if movable.uses[0].provider == error.provider]
            for movable in providers or in_root:
                del run.board.accepted[movable]
                run.board.histories[movable].error = str(error)


def _write(
    run: DependencyRun, release: ReleaseUpgrade | None, starts: dict[Root, Variant], files: DependencyFiles
) -> list[Upgrade] | None:
    """Write every file or none, since each move was rehearsed with the others."""
    world = run.session.world
    if edited := edited_meanwhile(world, files.paths):
        raise TfwrapError(f"{world.shown(min(edited))} was edited during the rehearsal; nothing was changed")
    try:
        with all_or_none([*files.paths, *(release.paths() if release else ())]):
            results = release.carry_out() if release else None
            unmoved = {world.shown(root.directory) for root in starts}
            unmoved -= {name for each in results or () if each.target for name in each.roots}
            if unmoved and files.paths:
                raise TfwrapError(next(each.error for each in results or () if unmoved & set(each.roots)))
            if not run.request.dry_run:
                files.write(world)
    except TfwrapError as error:
        raise TfwrapError(f"{str(error).removesuffix('; nothing was changed')}; nothing was changed") from None
    return results
