"""Running a candidate beside the baseline, at one site, and finding out which differences are the candidate's."""

import operator
import os
from collections.abc import Callable
from functools import cache, partial

from tfwrap.facts.rehearsal_flags import NARROWING_FLAGS
from tfwrap.language.installed import read_manifest
from tfwrap.objects.provider_lock import read_provider_lock
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.rehearsal.baseline import Baseline, Vet
from tfwrap.rehearsal.code_pair import CodePair, locked_versions
from tfwrap.rehearsal.comparison import Comparison, DependsOnFolder, HiddenChange, Reached
from tfwrap.rehearsal.describing import described, with_differences
from tfwrap.rehearsal.failures import Failure, Phase
from tfwrap.rehearsal.initialising import init, keep_installed
from tfwrap.rehearsal.installed import Installed
from tfwrap.rehearsal.new_warnings import new_warnings
from tfwrap.rehearsal.plan_pair import PlanPair, Spot
from tfwrap.rehearsal.planning import make_plan
from tfwrap.rehearsal.plans import ObjectKind, Plan
from tfwrap.rehearsal.process_pool import together
from tfwrap.rehearsal.repeats import first_validation_failure, has_large_providers
from tfwrap.rehearsal.runner import Runner, running
from tfwrap.rehearsal.site import Generated
from tfwrap.rehearsal.unplanned import Unplanned
from tfwrap.rehearsal.variant import Variant
from tfwrap.rehearsal.variant_code import VariantCode


class _Candidate:
    """What a candidate did."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.failure: Failure | None = None  # before `plan`
        self.plan: Plan | Failure | None = None
        self.no_plan: Failure | None = None  # why it could not use the state, through no fault of its own
        self.installed: Installed | None = None
        self.code: VariantCode | None = None


class Pair:
    """Not for two threads at once. It may raise OSError and Unsteady."""

    def __init__(self, baseline: Baseline, vet: Vet, *, repeats: bool) -> None:
        """`validate` is the same in each workspace, so only one `repeats` it."""
        self.baseline = baseline
        self._vet = vet
        self._repeats = repeats
        self._unsteady: set[Spot] = set()
        self._confirmed: set[Spot] = set()
        self._control: Plan | None = None  # the latest plan of the baseline that was read in full
        self._confirmed_failures: set[Failure] = set()

    def compare(self, variant: Variant, generated: Generated) -> Comparison:
        site = self.baseline.site
        # A path of another length shows more of what depends on it.
        with site.pool.turns, running(site, variant, generated, f"{site.pool.new_path()}-candidate") as runner:
            candidate = _Candidate(runner)
            sides: list[Callable[[], None]] = [partial(self._run, candidate), self.baseline.run]
            together(sides)
            return self._with_circumstances(self._judge(candidate), candidate)

    def _run(self, candidate: _Candidate) -> None:
        baseline, runner = self.baseline, candidate.runner
        baseline.initialised.wait()
        runner.site = baseline.site
        failure = init(runner, baseline.installed, backend=baseline.has_backend)
        if failure and failure.legacy_provider and runner.program.version.line == (0, 13):
            # Only the public registry serves such a name. Elsewhere the user renames it, which a rehearsal may not.
            candidate.no_plan = failure
            failure = init(runner, baseline.installed, backend=False)
        if failure is None:
            candidate.installed = keep_installed(runner)
            candidate.code = VariantCode(runner.variant, candidate.installed, runner.settings.world)
            failure = self._vet(runner.variant, candidate.installed)
        if failure or baseline.no_plan or candidate.no_plan:
            candidate.failure = failure or self._validate(runner)
            return
        # Terragrunt writes the working folder anew for each command, and large providers take much memory.
        if runner.terragrunt or has_large_providers(runner):
            candidate.plan = make_plan(runner)
            candidate.failure = self._validate(runner, has_planned=isinstance(candidate.plan, Plan))
            return
        jobs: list[Callable[[], Plan | Failure | None]] = [partial(self._validate, runner), partial(make_plan, runner)]
        invalid, candidate.plan = together(jobs)
        assert not isinstance(invalid, Plan)
        candidate.failure = invalid

    def _validate(self, runner: Runner, *, has_planned: bool = False) -> Failure | None:
        baseline = self.baseline.variant
        is_new_release = isinstance(baseline, Failure) or baseline.program != runner.program
        return first_validation_failure(runner, repeats=self._repeats and is_new_release, has_planned=has_planned)

    def _found(self, reached: Reached, failure: Failure | None = None, no_plan: Failure | None = None) -> Comparison:
        site = self.baseline.site
        return Comparison(site.folder, site.workspace, reached, failure, no_plan=no_plan)

    def _judge(self, candidate: _Candidate) -> Comparison:
        baseline, failure = self.baseline, candidate.failure
        if candidate.no_plan or (failure and failure.step is Phase.POLICY):
            return self._found(Reached.VALIDATE, failure, candidate.no_plan)
        is_unconverted = baseline.no_plan is not None and baseline.no_plan.legacy_provider
        if is_unconverted and candidate.runner.program.version.line > (0, 13):
            return self._found(Reached.VALIDATE, baseline.no_plan)  # only 0.13 converts a state from before it
        if baseline.plan is None:
            return self._judge_without_plans(failure)
        if failure and failure.step is Phase.INIT:
            return self._failed(failure)
        # Some valid configurations fail `validate` on every release, and plan all the same.
        if failure and (_stops_plan(failure, candidate.plan) or baseline.validation_failure() is None):
            return self._found(Reached.PLAN, failure)
        if isinstance(candidate.plan, Failure):
            return self._failed(candidate.plan)
        assert candidate.plan is not None
        return self._compare_plans(candidate, baseline.plan, candidate.plan)

    def _judge_without_plans(self, failure: Failure | None) -> Comparison:
        baseline = self.baseline
        own = baseline.no_plan
        if failure and baseline.installed:
            own = baseline.validation_failure() if failure.step is Phase.VALIDATE else None
        # When both fail, only an error at another place in the configuration is held against the candidate.
        if failure and own and failure.place in ("", own.place):
            return self._found(Reached.NOTHING, no_plan=own)
        return self._found(Reached.VALIDATE, failure, baseline.no_plan)

    def _failed(self, failure: Failure) -> Comparison:
        """Blame the candidate only if the baseline still plans, as credentials expire and servers go down."""
        if failure not in self._confirmed_failures and failure.unmet is None:
            self.baseline.plan_again()
            self._confirmed_failures.add(failure)
        secrets = self.baseline.site.settings.secrets  # that plan may have shown more
        return self._found(Reached.PLAN, failure.without(secrets))

    def _compare_plans(self, candidate: _Candidate, current: Plan, planned: Plan) -> Comparison:
        """A difference counts if the baseline is steady there, and a second pair of plans shows it too."""
        assert candidate.code
        codes = CodePair(self.baseline.code, candidate.code)
        pair = codes.paired(current, planned)
        spots = pair.differing - self._unsteady
        latest = planned
        # A plan that was not read does not say what is sensitive.
        if not spots <= self._confirmed or (spots and not planned.is_read):
            repeat = cache(partial(make_plan, candidate.runner, in_full=True))
            # The baseline's second plan may explain a value, and spare the candidate's. It seldom explains an action.
            is_action_new = any(spot.path is None for spot in spots)
            jobs: list[Callable[[], Plan | Failure]] = [self.baseline.plan_again, *([repeat] if is_action_new else [])]
            control, *_ = together(jobs)
            assert isinstance(control, Plan)
            self._control = control
            self._note_unsteady(current, control)
            spots -= self._unsteady
            repeated = repeat() if spots else planned
            if isinstance(repeated, Failure):
                return self._failed(repeated)
            latest = repeated
        found = self._found(Reached.PLAN)
        secrets = self.baseline.site.settings.secrets
        if spots:
            assert self._control
            second = codes.paired(self._control, latest)
            spots &= second.differing
            self._confirmed |= spots
            found = with_differences(found, second, spots, secrets)
        unsteady = pair.differing - spots
        hidden = codes.hidden_changes(pair, pair.unknown | (unsteady & self._unsteady))
        return found._replace(
            unsteady=described(pair, unsteady),
            unknown=described(pair, pair.unknown),
            doubts=(HiddenChange(described(pair, hidden)),) if hidden else (),
            moved=pair.moved,
            warnings=new_warnings(current.warnings, planned.warnings, secrets.including(latest.sensitive_values)),
            planned=planned.counts,
        )

    def _note_unsteady(self, first: Plan, control: Plan) -> None:
        """Note where two plans of the baseline differ. If the folder is the cause, the real one may plan no change."""
        fresh = PlanPair(first, control).differing - self._unsteady
        self._unsteady |= fresh
        on_stored = {spot for spot in fresh if _is_stored_resource(spot.address, first, control)}
        if on_stored and not self.baseline.doubts:
            by_folder = on_stored - PlanPair(first, self.baseline.plan_again(at_same_path=True)).differing
            if by_folder:
                self.baseline.doubts.append(DependsOnFolder(tuple(sorted({spot.address for spot in by_folder}))))

    def _with_circumstances(self, comparison: Comparison, candidate: _Candidate) -> Comparison:
        baseline, runner = self.baseline, candidate.runner
        flags = baseline.site.settings.plan(baseline.site.workspace).flags
        asks_record = bool(baseline.site.record.type) and baseline.has_backend and comparison.failure is None
        return comparison._replace(
            workspace=runner.workspace if candidate.plan else comparison.workspace,
            doubts=(*baseline.doubts, *comparison.doubts),
            pending=baseline.plan.counts if baseline.plan else None,
            is_partial=any(flag.name in NARROWING_FLAGS for flag in flags),
            is_stateless=baseline.is_stateless,
            copy_is_whole=baseline.copy_is_whole,
            needs_init=candidate.installed is not None and _needs_init(runner, candidate.installed),
            needs_reconfigure=asks_record and runner.record_failure() is not None,
            newer_schemas=_newer_schemas(baseline.plan, candidate.plan),
            installed=candidate.installed,
            has_objects=baseline.has_objects,
            unplanned=self._unplanned(candidate),
        )

    def _unplanned(self, candidate: _Candidate) -> tuple[Unplanned, ...]:
        if self.baseline.installed is None or candidate.code is None:
            return ()
        planned = candidate.plan if isinstance(candidate.plan, Plan) else None
        return CodePair(self.baseline.code, candidate.code).unplanned(self.baseline.plan, planned)


def _stops_plan(invalid: Failure, planned: Plan | Failure | None) -> bool:
    """True if `plan` failed at the same places in the configuration as `validate` did."""
    if not isinstance(planned, Failure) or not invalid.place:
        return False
    return {each.place for each in invalid.errors} == {each.place for each in planned.errors}


def _newer_schemas(
    current: Plan | None, planned: Plan | Failure | None
) -> tuple[tuple[ProviderSource, str], ...] | None:
    if current is None or not isinstance(planned, Plan) or current.schemas is None or planned.schemas is None:
        return None
    old = current.schemas
    return tuple(kind for kind, new in planned.schemas.items() if any(map(operator.gt, new, old.get(kind, new))))


def _is_stored_resource(address: str, *plans: Plan) -> bool:
    """True for a resource that the state has, or that only some of the plans have."""
    objects = [plan.objects.get(address) for plan in plans]
    is_resource = any(each and each.subject is ObjectKind.RESOURCE for each in objects)
    return is_resource and any(each is None or each.before is not None for each in objects)


def _needs_init(runner: Runner, installed: Installed) -> bool:
    """True if the user's folder is initialised, with other modules or providers than the candidate installed."""
    world, data = runner.settings.world, runner.site.users_data
    if runner.terragrunt or not os.path.isdir(data):
        return False
    has_modules = read_manifest(world, data).records == read_manifest(world, installed.path(data)).records
    users_lock = read_provider_lock(world, runner.site.folder)
    return not has_modules or locked_versions(users_lock) != locked_versions(installed.lock)
