"""The side that candidates are compared with, at one site. It is run once, and again only to check a finding."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial

from tfwrap.base.text import series
from tfwrap.base.world import World
from tfwrap.facts.backends.record import read_backend_record
from tfwrap.rehearsal import backend
from tfwrap.rehearsal.comparison import DependsOnFolder, Doubt, OwnRelease, StateElsewhere, StateInDownloads
from tfwrap.rehearsal.data_folder import LOCAL_STATES
from tfwrap.rehearsal.failures import Failure, Phase
from tfwrap.rehearsal.initialising import init, keep_installed
from tfwrap.rehearsal.installed import Installed
from tfwrap.rehearsal.planning import make_plan
from tfwrap.rehearsal.plans import Plan
from tfwrap.rehearsal.run_settings import RootKind
from tfwrap.rehearsal.runner import Runner, running
from tfwrap.rehearsal.site import Generated, Site
from tfwrap.rehearsal.variant import Variant
from tfwrap.rehearsal.variant_code import VariantCode

_TRIES = 3  # the current release may be the one whose fault strikes at random
_CLOCK_STEP = 1.0  # seconds: plantimestamp() shows no less
_RUNS_REMOTELY = Failure(Phase.PLAN, "the remote service would make the plan, on the release that is set there")

# Asked between `init` and `plan`. A failure keeps the variant from planning.
Vet = Callable[[Variant, Installed], Failure | None]


class Unsteady(Exception):
    """The baseline worked and then did not, so a candidate's failure says nothing."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(str(failure))


class Baseline:
    def __init__(
        self, site: Site, variant: Variant | Failure, generated: Generated, vet: Vet, first: "Baseline | None" = None
    ) -> None:
        """`first` is the same folder in another workspace, whose modules and providers are used again."""
        self.site = site
        self.variant = variant
        self.initialised = threading.Event()  # whether or not `init` passed
        self.installed: Installed | None = None
        self.has_backend = False  # `init` could start it
        self.no_plan: Failure | None = None
        self.plan: Plan | None = None
        self.doubts: list[Doubt] = []
        self.workspaces: list[str] = []  # that the backend lists; only the first baseline of a folder asks
        self.is_stateless = False
        self.state_is_empty = False  # asked only if there is no plan
        self.copy_is_whole = True
        self.workspace = site.workspace  # the one that it ran in, which a unit's own settings may choose
        self.validation_failure = cache(self._validation_failure)  # 3.11's cached_property lets one root run at a time
        self._generated = generated
        self._vet = vet
        self._first = first
        self._top = site.pool.new_path()
        self._planned_at = 0.0

    def run(self) -> None:
        """Initialise and plan, unless that has been done."""
        if self.initialised.is_set():
            return
        try:
            if isinstance(self.variant, Failure):
                self.no_plan = self.variant
                self.is_stateless = not self.site.settings.through_terragrunt and self._has_no_state(self.site.folder)
                return
            with running(self.site, self.variant, self._generated, self._top) as runner:
                self._init(runner)
                self.initialised.set()
                self._plan(runner)
        finally:
            self.initialised.set()

    def _init(self, runner: Runner) -> None:
        settings = self.site.settings
        leader = self._first.installed if self._first else None
        self.copy_is_whole = runner.copy.layout.is_whole
        self.no_plan = self._reason_not_to_plan(runner) or self._settle_backend(runner)
        self.no_plan = self.no_plan or init(runner, leader, backend=True)
        self.has_backend = self.no_plan is None
        started = read_backend_record(World({}, runner.data), runner.data)
        if self.has_backend or not settings.through_terragrunt:
            self.is_stateless = not (started and started.type) and self._has_no_state(runner.working_folder)
        if self.is_stateless and runner.has_own_downloads:
            self.is_stateless = False
            self.doubts.append(StateInDownloads())
        if started and started.type in ("cloud", "remote"):  # as Terragrunt may have generated
            self.no_plan = _RUNS_REMOTELY
        failure = None if self.has_backend else _unless_it_passes(partial(init, runner, leader, backend=False))
        self.no_plan = failure or self.no_plan
        if failure is None:
            self.installed = keep_installed(runner)
            self.no_plan = self.no_plan or self._vet(runner.variant, self.installed)
        pin_file = runner.program.tool.pin_file
        has_pin = os.path.exists(runner.copy.path(os.path.join(self.site.folder, pin_file)))
        if settings.kind is RootKind.STACK and has_pin:
            self.doubts.append(OwnRelease(pin_file))

    def _has_no_state(self, folder: str) -> bool:
        settings = self.site.settings
        has_backend = settings.storage or self.site.record.type or settings.plan(self.site.workspace).values("state")
        return not has_backend and not _has_local_state(folder) and not _has_local_state(self.site.folder)

    def _reason_not_to_plan(self, runner: Runner) -> Failure | None:
        if self.site.settings.runs_remotely:
            return _RUNS_REMOTELY
        if self.site.settings.init(self.site.workspace).disabled("backend"):
            return Failure(Phase.PLAN, "`init` is given -backend=false")
        if runner.program.version.line < (0, 12):
            return Failure(Phase.SHOW, "a release before 0.12 cannot show a plan as JSON")
        return None

    def _settle_backend(self, runner: Runner) -> Failure | None:
        settled = settled_site(runner)
        if isinstance(settled, Failure):
            return settled
        self.site = runner.site = settled
        return None

    def _plan(self, runner: Runner) -> None:
        if not self.has_backend:
            return
        if self._first is None and not runner.forced_workspace:
            listed = runner.workspaces()
            if isinstance(listed, Failure):
                self.no_plan = self.no_plan or listed
            else:
                self.workspaces = listed
        planned = self.no_plan or make_plan(runner)
        self._planned_at = time.monotonic()
        self.workspace = runner.workspace
        if runner.workspace != self.site.workspace:  # the unit's settings or hooks choose it
            self.workspaces = []
        if isinstance(planned, Failure):
            self.no_plan = planned
            self.state_is_empty = runner.state_is_empty()
            return
        self.plan = planned
        self.doubts += runner.doubts_about(planned)
        self.site.settings.secrets.sources.append(planned.sensitive_values)
        if planned.due_to_copy:
            self.doubts.append(DependsOnFolder(tuple(planned.due_to_copy)))
        if self._had_state_elsewhere and runner.state_is_empty():
            self.doubts.append(StateElsewhere())

    @property
    def _had_state_elsewhere(self) -> bool:
        """True if the user's next `init` would offer to move a state to this backend."""
        settings = self.site.settings
        if settings.through_terragrunt or self.site.backend_settings:
            return False
        if not self.site.record.type:
            is_remote = settings.storage is not None and settings.storage.name != "local"
            return is_remote and _has_local_state(self.site.folder)
        return backend.names_another_state(self.site.record, _added_settings(self.site), settings.storage)

    @contextmanager
    def _again(self, top: str = "") -> Iterator[tuple[Runner, Failure | None]]:
        assert isinstance(self.variant, Variant)
        with running(self.site, self.variant, self._generated, top) as runner:
            yield runner, _unless_it_passes(partial(init, runner, self.installed, backend=self.has_backend))

    @cached_property
    def code(self) -> VariantCode:
        """Its code, for a baseline whose `init` has passed."""
        assert isinstance(self.variant, Variant) and self.installed
        return VariantCode(self.variant, self.installed, self.site.settings.world)

    @property
    def has_objects(self) -> bool | None:
        """Whether the state holds a managed object or an output. None if that is not known."""
        if self.plan:
            return self.plan.has_objects
        return False if self.state_is_empty or self.is_stateless else None

    def _validation_failure(self) -> Failure | None:
        with self._again() as (runner, failure):
            return failure or _unless_it_passes(runner.validation_failure)

    def plan_again(self, *, at_same_path: bool = False) -> Plan:
        """Plan at a later time, and unless told otherwise in another folder. Raises Unsteady if that fails."""
        with self._again(self._top if at_same_path else "") as (runner, failure):
            if failure:
                raise Unsteady(failure)
            time.sleep(max(self._planned_at + _CLOCK_STEP - time.monotonic(), 0))
            for _ in range(_TRIES):
                planned = make_plan(runner, in_full=True)
                if isinstance(planned, Plan):
                    self.site.settings.secrets.sources.append(planned.sensitive_values)
                    break
        if isinstance(planned, Failure):
            raise Unsteady(planned)
        return planned


def settled_site(runner: Runner) -> Site | Failure:
    """Add what the user's `init` gave the backend, if the binary says that its block has not changed since."""
    site = runner.site
    added = _added_settings(site)
    refusal = runner.record_failure() if added else None
    if refusal is None:
        return site._replace(backend_settings=added)
    lost = backend.lost_locations(added, site.settings.storage)
    if lost:
        advice = "run `init -reconfigure`, or give -backend-config to `init` in [rehearsal]"
        return refusal._replace(message=f"{refusal.message}; the block does not set {series(lost)}, so {advice}")
    return site._replace(backend_settings={})


def _added_settings(site: Site) -> dict[str, object]:
    settings = site.settings
    if settings.through_terragrunt or settings.init(site.workspace).values("backend-config"):
        return {}
    return backend.settings_beside_block(site.record, settings.storage)


def _has_local_state(folder: str) -> bool:
    paths = [os.path.join(folder, name) for name in LOCAL_STATES]
    return any(os.path.isdir(path) or (os.path.isfile(path) and os.path.getsize(path)) for path in paths)


def _unless_it_passes(step: Callable[[], Failure | None]) -> Failure | None:
    failure = None
    for _ in range(_TRIES):
        failure = step()
        if failure is None:
            break
    return failure
