"""Trying candidates against the current release, for one root in one workspace."""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tfwrap.workflows.evidence import Basis
from tfwrap.workflows.rehearsal.failures import Failure, Step
from tfwrap.workflows.rehearsal.plans import Difference, Plan, Spot, differences, differing_spots
from tfwrap.workflows.rehearsal.script import Script
from tfwrap.workflows.rehearsal.side import Overlay, Program, Side
from tfwrap.workflows.rehearsal.workshop import together

# A fault that strikes on half the runs is missed once in 2**8 times, and less often if `init` or `plan` has it too.
VALIDATIONS = 8
# A fault that depends on the order of a small Go map, as that of 1.2.0 does, strikes on about one run in ten. To
# miss it as seldom takes over 50 runs, so the rest are cheaper ones, which only load the modules.
_LOADS = 48
_VALIDATIONS_ON_SUSPICION = 64
_LANES = 2
_TRIES_OF_CURRENT = 3  # the current release may be the one whose fault strikes at random
_CLOCK_STEP = 1.0  # seconds: plantimestamp() shows no less

MakeSide = Callable[[Program, Overlay], Side]


class Trial(NamedTuple):
    basis: Basis
    failure: Failure | None = None  # of the candidate, where the current release has none
    differences: tuple[Difference, ...] = ()
    unsteady: tuple[Difference, ...] = ()  # what differs between two plans of the current release
    limit: Failure | None = None  # why the basis is less than a plan

    @property
    def agrees(self) -> bool:
        return self.failure is None and not self.differences


class Unsteady(Exception):
    """The current release worked and then did not, so a candidate's failure says nothing."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(str(failure))


class _Run(NamedTuple):
    """What a candidate did."""

    failure: Failure | None  # of `init` or `validate`
    plan: Plan | Failure | None = None
    limit: Failure | None = None  # why it could not use the state, through no fault of its own


class Rehearsal:
    """Not for two threads at once. Any method may raise OSError."""

    def __init__(self, script: Script, current: Program | Failure, make_side: MakeSide, *, repeats: bool) -> None:
        self.script = script
        self.baseline: Side | None = None
        self._current = current
        self._make_side = make_side
        self._repeats = repeats
        self._prepared = False
        self._initialised = False
        self._has_backend = False
        self._limit: Failure | None = None
        self._plan: Plan | None = None
        self._planned_at = 0.0
        self._control: Side | None = None
        self._unsteady: set[Spot] = set()
        self._confirmed: set[Spot] = set()
        self._confirmed_failures: set[Failure] = set()

    def prepare(self) -> None:
        """Initialise the current release's side, which fetches the modules and providers for all the others."""
        if self._prepared:
            return
        self._prepared = True
        if isinstance(self._current, Failure):
            self._limit = self._current
            return
        self.baseline = self._make_side(self._current, {})
        self._limit = self._reason_not_to_plan(self._current) or self.baseline.init(backend=True)
        if self._limit is None:
            self._initialised = self._has_backend = True
            return
        failure = _unless_it_passes(partial(self.baseline.init, backend=False))
        self._initialised = failure is None
        self._limit = failure or self._limit

    def _reason_not_to_plan(self, current: Program) -> Failure | None:
        if self.script.runs_remotely:
            return Failure(Step.PLAN, "it would run on the remote service, with the release that is set there")
        if self.script.init.disabled("backend"):
            return Failure(Step.PLAN, "`init` is given -backend=false")
        if current.version.line < (0, 12):
            return Failure(Step.SHOW, "before 0.12 it has no -json")
        return None

    def remove(self) -> None:
        for side in (self.baseline, self._control):
            if side:
                side.remove()

    def attempt(self, candidate: Program, overlay: Overlay) -> Trial:
        self.prepare()
        side = self._make_side(candidate, overlay)
        try:
            if self.baseline and self._initialised:
                side.follow(self.baseline)
            jobs: list[Callable[[], _Run | None]] = [partial(self._run, side), self._plan_current]
            run, _ = together(jobs)
            assert run is not None
            return self._judge(side, run)
        finally:
            side.remove()

    def _plan_current(self) -> None:
        if self.baseline is None or self._limit or self._plan:
            return
        planned = self.baseline.plan()
        self._planned_at = time.monotonic()
        if isinstance(planned, Failure):
            self._limit = planned
        else:
            self._plan = planned
            self.script.secrets.sources.append(planned.sensitive_values)

    def _run(self, side: Side) -> _Run:
        failure = side.init(backend=self._has_backend)
        if failure and failure.legacy_provider and side.program.version.line == (0, 13):
            # Only the public registry serves such a name. Elsewhere the user renames it, which a rehearsal may not.
            return _Run(side.init(backend=False) or self._validate(side), limit=failure)
        if failure:
            return _Run(failure)
        if self._limit:
            return _Run(self._validate(side))
        jobs: list[Callable[[], Plan | Failure | None]] = [partial(self._validate, side), side.plan]
        invalid, planned = together(jobs, None if side.validates_while_planning else 1)
        assert not isinstance(invalid, Plan)
        return _Run(invalid, planned)

    def _validate(self, side: Side) -> Failure | None:
        if not self._repeats:
            return side.validate()
        failure = _first_failure(side, VALIDATIONS)
        if failure is None and side.has_modules:
            places = together([side.load] * _LOADS, _LANES)
            if len(set(places)) > 1:
                return _first_failure(side, _VALIDATIONS_ON_SUSPICION)
        return failure

    def _judge(self, side: Side, run: _Run) -> Trial:
        if run.limit:
            return Trial(Basis.VALIDATE, run.failure, limit=run.limit)
        if self._limit and self._limit.legacy_provider and side.program.version.line > (0, 13):
            return Trial(Basis.VALIDATE, self._limit)  # no later release reads a state that 0.13 has not converted
        if self._plan is None:
            return self._judge_without_plans(run.failure)
        if run.failure and run.failure.step is Step.INIT:
            return self._failed(run.failure)
        # Some valid configurations fail `validate` on every release, and plan all the same.
        if run.failure and self._current_validates() is None:
            return Trial(Basis.PLAN, run.failure)
        if isinstance(run.plan, Failure):
            return self._failed(run.plan)
        assert run.plan is not None
        return self._compare(side, self._plan, run.plan)

    def _judge_without_plans(self, failure: Failure | None) -> Trial:
        if failure is None:
            return Trial(Basis.VALIDATE, limit=self._limit)
        own = self._limit
        if self._initialised:
            own = self._current_validates() if failure.step is Step.VALIDATE else None
        # When both fail, only an error at another place in the configuration is held against the candidate.
        if own and failure.place in ("", own.place):
            return Trial(Basis.RULES, limit=own)
        return Trial(Basis.VALIDATE, failure, limit=self._limit)

    def _current_validates(self) -> Failure | None:
        assert self.baseline is not None
        return _unless_it_passes(self.baseline.validate)

    def _failed(self, failure: Failure) -> Trial:
        """Credentials expire and servers go down. That is not the candidate's fault."""
        if failure not in self._confirmed_failures:
            self._plan_again()
            self._confirmed_failures.add(failure)
        return Trial(Basis.PLAN, failure)

    def _plan_again(self) -> Plan:
        """In a folder of its own, so that what depends on the folder's path shows as unsteady too."""
        assert self.baseline is not None
        if self._control is None:
            self._control = self._make_side(self.baseline.program, {})
            self._control.follow(self.baseline)
            failure = _unless_it_passes(partial(self._control.init, backend=True))
            if failure:
                raise Unsteady(failure)
        for _ in range(_TRIES_OF_CURRENT):
            planned = self._control.plan()
            if isinstance(planned, Plan):
                return planned
        assert isinstance(planned, Failure)
        raise Unsteady(planned)

    def _compare(self, side: Side, current: Plan, candidate: Plan) -> Trial:
        """A difference counts if the current release is steady there, and a second pair of plans shows it too."""
        assert self.baseline is not None
        oldest = min(self.baseline.program.version.line, side.program.version.line)
        compare = partial(differing_spots, output_actions=oldest >= (0, 14))
        seen = compare(current, candidate)
        spots = seen - self._unsteady
        if spots and not spots <= self._confirmed:
            time.sleep(max(self._planned_at + _CLOCK_STEP - time.monotonic(), 0))
            control = self._plan_again()
            self._unsteady |= compare(current, control)
            spots -= self._unsteady
            if spots:
                repeated = side.plan()
                if isinstance(repeated, Failure):
                    return self._failed(repeated)
                spots &= compare(control, repeated)
                self._confirmed |= spots
        return Trial(
            Basis.PLAN,
            differences=tuple(differences(spots, current, candidate)),
            unsteady=tuple(differences(seen - spots, current, candidate)),
        )


def _first_failure(side: Side, runs: int) -> Failure | None:
    failures: list[Failure] = []

    def validate() -> None:
        if not failures:
            failures.extend(filter(None, [side.validate()]))

    together([validate] * runs, _LANES)
    return next(iter(failures), None)


def _unless_it_passes(step: Callable[[], Failure | None]) -> Failure | None:
    failure = None
    for _ in range(_TRIES_OF_CURRENT):
        failure = step()
        if failure is None:
            break
    return failure
