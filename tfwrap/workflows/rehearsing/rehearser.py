"""Making rehearsals for roots: the binaries that they need, the policy that binds them, and what Terragrunt lists."""

import threading
from collections.abc import Sequence
from functools import partial
from typing import Protocol

from tfwrap.assessment.settings import run_settings
from tfwrap.assessment.verdicts import Trial, verdict_on
from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import is_under
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.facts.lock import find_lock
from tfwrap.facts.terragrunt_stack import is_stack
from tfwrap.project.policy import objections_to_plan
from tfwrap.project.roots import roots_to_run
from tfwrap.project.session import Root, Session
from tfwrap.rehearsal.baseline import Unsteady
from tfwrap.rehearsal.comparison import Comparison, Reached
from tfwrap.rehearsal.failures import Failure, Phase
from tfwrap.rehearsal.initialising import init, keep_installed
from tfwrap.rehearsal.installed import Installed
from tfwrap.rehearsal.process_pool import ProcessPool
from tfwrap.rehearsal.root import Rehearsal
from tfwrap.rehearsal.run_settings import RunSettings
from tfwrap.rehearsal.runner import running
from tfwrap.rehearsal.site import Site, first_site
from tfwrap.rehearsal.stacks import Discovery, discover
from tfwrap.rehearsal.variant import Program, Variant


class Progress(Protocol):
    """Any thread may call it."""

    def started(self, root: str, candidate: str) -> None: ...

    def ended(self, root: str, candidate: str, trials: Sequence[Trial]) -> None: ...


class Rehearser:
    def __init__(
        self, session: Session, pool: ProcessPool, progress: Progress | None = None, *, allow_validate: bool = False
    ) -> None:
        self.session = session
        self.pool = pool
        self.using_session = threading.RLock()  # a Session is not made for threads
        self._progress = progress
        self._allow_validate = allow_validate
        self._discoveries: dict[tuple[str, frozenset[tuple[str, bytes | None]]], Discovery] = {}
        self._shared: dict[tuple[Root, Version], Rehearsal] = {}
        self._discovering = threading.RLock()

    def program(self, root: Root, version: Version) -> Program:
        """Return a release's binary. It is downloaded and verified if need be."""
        with self.using_session:
            binary = self.session.releases(root).install(version, find_lock(self.session.world, *root))
        return Program(root.tool, version, binary.path)

    def baseline(self, root: Root, version: Version) -> Variant | Failure:
        """Return the checkout as it is on a release, or why that release cannot be had."""
        try:
            return Variant(self.program(root, version))
        except TfwrapError as error:
            return Failure(Phase.INSTALL, str(error))

    def rehearsal(self, root: Root, settings: RunSettings, baseline: Variant | Failure) -> Rehearsal:
        return Rehearsal(self.pool, settings, baseline, partial(self.vet, root), self.discovery)

    def rehearsal_on(self, root: Root, settings: RunSettings, version: Version) -> Rehearsal:
        """Return the rehearsal of the checkout on a release. It is planned once, whoever asks."""
        with self.using_session:
            if (root, version) not in self._shared:
                self._shared[root, version] = self.rehearsal(root, settings, self.baseline(root, version))
            return self._shared[root, version]

    def trials(self, rehearsal: Rehearsal, candidate: Variant, names: tuple[str, str]) -> list[Trial]:
        """Compare a candidate with the baseline. `names` are those of the two, as a report has them."""
        baseline_name, candidate_name = names
        shown = self.session.world.shown
        root = shown(rehearsal.settings.directory)
        if self._progress:
            self._progress.started(root, candidate_name)
        try:
            comparisons = rehearsal.compare(candidate)
        except Unsteady as error:
            raise TfwrapError(
                f"{root}: {baseline_name} planned once and then failed, so {candidate_name} cannot be judged "
                f"({error}); try again"
            ) from None
        judged = partial(verdict_on, allow_validate=self._allow_validate)
        trials = [Trial(shown(each.folder), baseline_name, each, judged(each)) for each in comparisons]
        if self._progress:
            self._progress.ended(root, candidate_name, trials)
        return trials

    def install(self, settings: RunSettings, variant: Variant) -> Comparison:
        """Run only `init`, with no backend. The result has what it installed, or its failure."""
        site = first_site(self.pool, settings, settings.directory)
        with self.pool.turns, running(site, variant, self.discovery(site, variant).generated) as runner:
            failure = init(runner, None, backend=False)
            installed = None if failure else keep_installed(runner)
        return Comparison(site.folder, site.workspace, Reached.NOTHING, failure, installed=installed)

    def vet(self, root: Root, variant: Variant, installed: Installed) -> Failure | None:
        """Apply the policy to what `init` has installed, as the shim would before `plan`."""
        tool, version, _ = variant.program
        root = root._replace(tool=tool)
        with self.using_session:
            if not self.session.settings(root).policy:
                return None
            view = installed.view(self.session.world.with_overlay(variant.overlay))
            config = installed.configuration(view, tool)
            objections = objections_to_plan(self.session, root, version, config)
        return Failure(Phase.POLICY, objections[0].replace(installed.top, "")) if objections else None

    def discovery(self, site: Site, variant: Variant) -> Discovery:
        """Return what Terragrunt finds and generates. It is asked once for each repository and set of edits."""
        if not site.settings.through_terragrunt:
            return Discovery()
        with self._discovering:
            if variant.files and not self.discovery(site, variant._replace(files={})).stacks:
                variant = variant._replace(files={})
            key = site.checkout.top, frozenset(variant.files.items())
            if key not in self._discoveries:
                self._discoveries[key] = discover(site, variant)
            return self._discoveries[key]

    def roots_under(self, tops: Sequence[str], tool: Tool | None) -> list[Root]:
        """Return the roots to rehearse, with any unit or stack that only Terragrunt itself finds."""
        roots = roots_to_run(self.session, tops, tool)
        listed: set[str] = set()
        for root in roots:
            if self.session.unit(root) or is_stack(self.session.world, root.directory):
                site = first_site(self.pool, run_settings(self.session, root), root.directory)
                discovery = self.discovery(site, Variant(Program(root.tool, Version(0, 0, 0), "")))  # it runs none
                listed = {*discovery.units, *discovery.stacks}
                break
        known = {root.directory for root in roots}
        more = [folder for folder in listed - known if any(is_under(folder, top) for top in tops)]
        return roots_to_run(self.session, tops, tool, more) if more else roots
