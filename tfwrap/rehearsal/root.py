"""The rehearsal of one root: every unit that it stands for, in every workspace that its backend lists."""

from collections.abc import Callable, Mapping
from functools import partial

from tfwrap.rehearsal.baseline import Baseline, Vet
from tfwrap.rehearsal.comparison import MOST_WORKSPACES, Comparison, Reached, TooManyWorkspaces
from tfwrap.rehearsal.data_folder import DEFAULT_WORKSPACE
from tfwrap.rehearsal.failures import Failure, Phase
from tfwrap.rehearsal.from_empty import EmptyPair
from tfwrap.rehearsal.installed import Installed
from tfwrap.rehearsal.pair import Pair
from tfwrap.rehearsal.process_pool import ProcessPool, together
from tfwrap.rehearsal.run_settings import RootKind, RunSettings
from tfwrap.rehearsal.site import Generated, Site, first_site
from tfwrap.rehearsal.stacks import Discovery
from tfwrap.rehearsal.variant import Variant

# Gives what Terragrunt finds and generates in a variant's files.
Discoveries = Callable[[Site, Variant], Discovery]
_CompareIn = Callable[[str, Variant, Generated, Generated], list[Comparison]]


class Rehearsal:
    """Compares any number of candidates with one baseline, which is planned once.

    It is not for two threads at once, and it may raise OSError and Unsteady.
    """

    def __init__(
        self, pool: ProcessPool, settings: RunSettings, baseline: Variant | Failure, vet: Vet, discoveries: Discoveries
    ) -> None:
        """`baseline` is a failure if its release cannot be had."""
        self.settings = settings
        self.baseline = baseline
        self._site = first_site(pool, settings, settings.directory)
        self._vet = vet
        self._discoveries = discoveries
        self._pairs: dict[str, list[Pair]] = {}  # by folder, the selected workspace first
        self._empty_pairs: dict[tuple[str, str], EmptyPair] = {}  # by folder and workspace

    @property
    def installed(self) -> list[Installed]:
        """What the baseline's `init` installed in each folder. There is none before the first comparison."""
        return [first.baseline.installed for first, *_ in self._pairs.values() if first.baseline.installed]

    @property
    def sites(self) -> list[Site]:
        """Each folder and workspace, as far as they are known."""
        return [pair.baseline.site for pairs in self._pairs.values() for pair in pairs] or [self._site]

    def compare(self, candidate: Variant) -> list[Comparison]:
        """Return one comparison for each unit and workspace."""
        return self._in_each_folder(candidate, self._compare_in)

    def compare_from_empty(self, candidate: Variant, moved: Mapping[str, str] = {}) -> list[Comparison]:
        """Compare what each side would create from an empty state, in each unit and workspace.

        Objects are paired through `moved`, from old address to new, and otherwise through the candidate's own `moved`
        blocks. The real backend is never asked, so the workspaces are those that an earlier `compare` found, or else
        those of the settings.
        """
        return self._in_each_folder(candidate, partial(self._compare_from_empty_in, moved))

    def _in_each_folder(self, candidate: Variant, compare_in: _CompareIn) -> list[Comparison]:
        after = self._discoveries(self._site, candidate)
        before = after if isinstance(self.baseline, Failure) else self._discoveries(self._site, self.baseline)
        folders = self._folders(before)
        if isinstance(folders, Failure):
            return [Comparison(self._site.folder, self._site.workspace, Reached.NOTHING, no_plan=folders)]
        failure = self._folders(after)
        if isinstance(failure, Failure):
            return [Comparison(self._site.folder, self._site.workspace, Reached.VALIDATE, failure)]
        jobs = [partial(compare_in, folder, candidate, before.generated, after.generated) for folder in folders]
        return [each for found in together(jobs, self._site.pool.jobs) for each in found]

    def _folders(self, discovery: Discovery) -> list[str] | Failure:
        if self.settings.kind is not RootKind.STACK:
            return [self.settings.directory]
        unlisted = Failure(Phase.INIT, "Terragrunt does not list this stack, or another stack takes it as a template")
        return discovery.failure or discovery.stacks.get(self.settings.directory, unlisted)

    def _compare_in(self, folder: str, candidate: Variant, before: Generated, after: Generated) -> list[Comparison]:
        if folder not in self._pairs:
            baseline = Baseline(first_site(self._site.pool, self.settings, folder), self.baseline, before, self._vet)
            self._pairs[folder] = [Pair(baseline, self._vet, repeats=True)]
        pairs = self._pairs[folder]
        first = pairs[0].baseline
        comparisons = [] if first.initialised.is_set() else [pairs[0].compare(candidate, after)]
        others, left_out = self._other_workspaces(first)
        for workspace in others[len(pairs) - 1 :]:
            baseline = Baseline(first.site._replace(workspace=workspace), self.baseline, before, self._vet, first)
            pairs.append(Pair(baseline, self._vet, repeats=False))
        jobs = [partial(pair.compare, candidate, after) for pair in pairs[len(comparisons) :]]
        comparisons += together(jobs, self._site.pool.jobs)
        if left_out and not self.settings.workspaces:
            too_many = TooManyWorkspaces(len(first.workspaces))
            comparisons[0] = comparisons[0]._replace(doubts=(*comparisons[0].doubts, too_many))
        unused = [each for each, pair in zip(comparisons, pairs, strict=True) if _is_unused_default(pair.baseline)]
        if unused and len(comparisons) > 1 and not unused[0].differs:
            comparisons.remove(unused[0])
            left_out.append(DEFAULT_WORKSPACE)
        comparisons[0] = comparisons[0]._replace(workspaces_left_out=tuple(left_out))
        # A unit whose own settings choose the workspace has run in that one each time.
        by_workspace = {each.workspace: each for each in reversed(comparisons)}
        return list(reversed(by_workspace.values()))

    def _compare_from_empty_in(
        self, moved: Mapping[str, str], folder: str, candidate: Variant, before: Generated, after: Generated
    ) -> list[Comparison]:
        jobs = []
        for workspace, (site, real) in self._known_sites(folder).items():
            if (folder, workspace) not in self._empty_pairs:
                self._empty_pairs[folder, workspace] = EmptyPair(site, self.baseline, before, self._vet, real)
            jobs.append(partial(self._empty_pairs[folder, workspace].compare, candidate, after, moved))
        return together(jobs, self._site.pool.jobs)

    def _known_sites(self, folder: str) -> dict[str, tuple[Site, Baseline | None]]:
        """Return a folder's sites by workspace, each with its baseline on the real state if that has run."""
        baselines = [pair.baseline for pair in self._pairs.get(folder, ())]
        used = [each for each in baselines if not _is_unused_default(each)] or baselines
        if used:
            return {each.workspace: (each.site, each) for each in used}
        site = first_site(self._site.pool, self.settings, folder)
        return {name: (site._replace(workspace=name), None) for name in self.settings.workspaces or [site.workspace]}

    def _other_workspaces(self, first: Baseline) -> tuple[list[str], list[str]]:
        """Return those to rehearse after the first, and those that the backend lists and that are left out."""
        wanted = self.settings.workspaces
        if not wanted and len(first.workspaces) <= MOST_WORKSPACES:
            wanted = first.workspaces
        others = [name for name in wanted if name != first.site.workspace]
        return others, [name for name in first.workspaces if name not in (first.site.workspace, *others)]


def _is_unused_default(baseline: Baseline) -> bool:
    """Every backend lists `default`. Where it is empty and cannot plan, the project uses only the others."""
    return baseline.site.workspace == DEFAULT_WORKSPACE and baseline.state_is_empty
