"""Running a project's roots in private copies: the binaries, the settings, the policy, and what Terragrunt lists."""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import is_under
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.facts.lock import find_lock
from tfwrap.facts.terragrunt_stack import is_stack
from tfwrap.project.policy import objections_to_plan
from tfwrap.project.roots import roots_to_run
from tfwrap.project.run_settings import run_settings
from tfwrap.project.session import Root, Session
from tfwrap.rehearsal.comparison import Comparison, Reached
from tfwrap.rehearsal.failures import Failure, Phase
from tfwrap.rehearsal.initialising import init, keep_installed
from tfwrap.rehearsal.installed import Installed
from tfwrap.rehearsal.process_pool import ProcessPool, together
from tfwrap.rehearsal.rendering import Rendered, render
from tfwrap.rehearsal.root import Rehearsal
from tfwrap.rehearsal.run_settings import RootKind, RunSettings
from tfwrap.rehearsal.runner import running
from tfwrap.rehearsal.site import Generated, Site, first_site
from tfwrap.rehearsal.stacks import Discovery, discover
from tfwrap.rehearsal.variant import Program, Variant

Result = TypeVar("Result")


class Rehearser:
    """Its callers need no lock. Jobs that run `side_by_side` take turns, and overlap only while a binary runs."""

    def __init__(self, session: Session, pool: ProcessPool, plan_flags: Sequence[str] = ()) -> None:
        self.session = session
        self.pool = pool
        self.plan_flags = plan_flags
        self._turn = threading.RLock()  # a Session is not made for threads
        self._turn.acquire()
        self._settings: dict[Root, RunSettings] = {}
        self._discoveries: dict[Hashable, Discovery] = {}
        self._discovering = threading.RLock()

    def side_by_side(self, jobs: Sequence[Callable[[], Result]]) -> list[Result]:
        def in_turn(job: Callable[[], Result]) -> Result:
            with self._turn:
                return job()

        if len(jobs) < 2:
            return [job() for job in jobs]
        with self._others_go_on():
            return together([partial(in_turn, job) for job in jobs], self.pool.jobs)

    @contextmanager
    def _others_go_on(self) -> Iterator[None]:
        self._turn.release()
        try:
            yield
        finally:
            self._turn.acquire()

    def settings(self, root: Root) -> RunSettings:
        if root not in self._settings:
            self._settings[root] = run_settings(self.session, root, self.plan_flags)
        return self._settings[root]

    def use_settings(self, root: Root, settings: RunSettings) -> None:
        self._settings[root] = settings

    def program(self, root: Root, version: Version) -> Program:
        """Return a release's binary. It is downloaded and verified if need be."""
        binary = self.session.releases(root).install(version, find_lock(self.session.world, *root))
        return Program(root.tool, version, binary.path)

    def rehearsal(self, root: Root, baseline: Variant | Failure) -> Rehearsal:
        return Rehearsal(self.pool, self.settings(root), baseline, partial(self.vet, root), self.discovery)

    def compare(self, rehearsal: Rehearsal, candidate: Variant, *, from_empty: bool = False) -> list[Comparison]:
        with self._others_go_on():
            return rehearsal.compare_from_empty(candidate) if from_empty else rehearsal.compare(candidate)

    def install(
        self, root: Root, variant: Variant, *, validate: bool = False, baseline: Installed | None = None
    ) -> Comparison:
        """Run `init` with no backend, and `validate` if asked. The result has what was installed, or the failure.

        What `baseline` installed is used again, as far as the variant allows.
        """
        site = self.site(root)
        with self._others_go_on(), self.pool.turns:
            generated = self.discovery(site, variant).generated
            with running(site, variant, generated) as runner:
                failure = init(runner, baseline, backend=False)
                installed = None if failure else keep_installed(runner)
                failure = failure or (runner.validation_failure() if validate else None)
        reached = Reached.VALIDATE if validate else Reached.NOTHING
        return Comparison(site.folder, site.workspace, reached, failure, installed=installed)

    def rendered(self, root: Root, variant: Variant) -> tuple[Generated, dict[str, Rendered]]:
        """Ask Terragrunt for the files that stacks generate, and for each of a root's units. Raises TfwrapError."""
        site = self.site(root)
        with self._others_go_on(), self.pool.turns:
            found = self.discovery(site, variant)
            folders = [root.directory]
            if site.settings.kind is RootKind.STACK:
                folders = _or_raise(found.failure or found.stacks.get(root.directory, []))
            return found.generated, {
                each: _or_raise(render(site._replace(folder=each), variant, found.generated)) for each in folders
            }

    def site(self, root: Root) -> Site:
        return first_site(self.pool, self.settings(root), root.directory)

    def vet(self, root: Root, variant: Variant, installed: Installed) -> Failure | None:
        """Apply the policy to what `init` has installed, as the shim would before `plan`. Any thread may call it."""
        tool, version, _ = variant.program
        root = root._replace(tool=tool)
        with self._turn:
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
                discovery = self.discovery(self.site(root), without_binary(root))
                listed = {*discovery.units, *discovery.stacks}
                break
        known = {root.directory for root in roots}
        more = [folder for folder in listed - known if any(is_under(folder, top) for top in tops)]
        return roots_to_run(self.session, tops, tool, more) if more else roots


def _or_raise(answer: Result | Failure) -> Result:
    if isinstance(answer, Failure):
        raise TfwrapError(f"some versions are computed, and Terragrunt could not be asked for them: {answer.message}")
    return answer


def without_binary(root: Root) -> Variant:
    """Return a variant for the commands of Terragrunt that run no binary."""
    return Variant(Program(root.tool, Version(0, 0, 0), ""))
