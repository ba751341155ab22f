"""Finding the first version on which a command fails, or a plan differs. Each trial runs in a private copy."""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tfwrap.project.run_settings import run_settings
from tfwrap.assessment.verdicts import Trial, Verdict
from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.base.versions import Version, newest_first
from tfwrap.binaries.running import Completed
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.rehearsal_flags import harmless_flags
from tfwrap.project.session import Root
from tfwrap.rehearsal.baseline import settled_site
from tfwrap.rehearsal.failures import Failure, Phase
from tfwrap.rehearsal.initialising import init_failure, keep_installed, run_init
from tfwrap.rehearsal.installed import Installed
from tfwrap.rehearsal.run_settings import RootKind
from tfwrap.rehearsal.runner import Runner, running
from tfwrap.rehearsal.search import last_good
from tfwrap.rehearsal.site import first_site
from tfwrap.workflows.bisect_axes import Axis, Log
from tfwrap.workflows.explain.run import flatten
from tfwrap.workflows.rehearsing.rehearser import Rehearser

_HARMLESS = (
    *("init", "get", "validate", "plan", "graph", "console", "fmt", "version", "modules", "output", "show"),
    *("providers", "providers schema", "state list", "state show", "state pull", "workspace list", "workspace show"),
)
_NEED_NO_INIT = ("init", "get", "fmt", "version")
_RUN_CONFIGURATION = ("plan", "console")  # so a policy binds them
_MOVES_STATE = ("migrate-state", "force-copy")
_OVERRULING = {"plan": "-lock=false", "fmt": "-write=false"}
_SAMPLES = 5  # of the bad release, to learn how often it fails
_MOST_TRIALS = 25
_MISS = 0.002  # the chance of taking a bad release for good that more trials are not worth lowering


class Boundary(NamedTuple):
    last_good: Version
    first_bad: Version
    output: str = ""  # what the command printed on the bad one; it may hold secrets
    disagreements: Sequence[Trial] = ()


class _Failed(NamedTuple):
    output: str
    failure: Failure


def refuse_harm(invocation: Invocation) -> None:
    if invocation.subcommand not in _HARMLESS or any(map(invocation.enabled, _MOVES_STATE)):
        raise UsageError(
            f"bisect runs its command many times, so it takes only one that changes no infrastructure or state: "
            f"{', '.join(_HARMLESS)}"
        )


def _versions_after(axis: Axis, good: Version, bad: Version) -> list[Version]:
    """Return the versions from the one next to `good` as far as `bad`, whichever is the newer."""
    ordered = newest_first({good, bad, *axis.between(good, bad)})
    if ordered.index(good) > ordered.index(bad):
        ordered.reverse()
    return ordered[ordered.index(good) + 1 : ordered.index(bad) + 1]


def _neighbours(good: Version, releases: list[Version], is_good: Callable[[Version], bool]) -> tuple[Version, Version]:
    index = last_good(releases, is_good)
    return [good, *releases][index + 1], releases[index + 1]


def bisect_plans(
    rehearser: Rehearser, root: Root, axis: Axis, good: Version, bad: Version, plan_flags: Sequence[str], log: Log
) -> Boundary:
    """Find the first version that fails to plan, or plans something other than `good` does."""
    rehearsal = rehearser.rehearsal(root, run_settings(rehearser.session, root, plan_flags), axis.variant(good))
    disagreements: dict[Version, list[Trial]] = {}

    def agrees(version: Version) -> bool:
        trials = rehearser.trials(rehearsal, axis.variant(version), (str(good), str(version)))
        axis.done_with(version)
        for failure in filter(None, (trial.comparison.failure for trial in trials)):
            axis.refuse(failure, version)
        disagreements[version] = differences_among(trials, str(version))
        log(f"{version}: {'bad' if disagreements[version] else 'good'}")
        return not disagreements[version]

    if agrees(bad):
        raise TfwrapError(f"{bad} plans the same as {good}")
    last, first = _neighbours(good, _versions_after(axis, good, bad), agrees)
    return Boundary(last, first, disagreements=disagreements[first])


def differences_among(trials: Sequence[Trial], candidate: str) -> list[Trial]:
    """Return the trials that differ. It is an error if they show the candidate to be neither good nor bad."""
    for trial in trials:
        failure = trial.comparison.failure
        if failure and failure.step is Phase.POLICY:
            raise TfwrapError(f"on {candidate}, {failure}")
        if no_plan := trial.comparison.no_plan:
            raise TfwrapError(f"there is no plan to compare with, because on {trial.baseline} {no_plan}")
    differing = [trial for trial in trials if trial.verdict is Verdict.DIFFERS]
    doubts = [doubt for trial in trials for doubt in trial.comparison.doubts]
    if doubts and not differing:
        raise TfwrapError(f"cannot tell whether {candidate} plans the same: {doubts[0]}")
    return differing


class CommandBisection:
    def __init__(
        self, rehearser: Rehearser, root: Root, axis: Axis, invocation: Invocation, symptom: str | None, log: Log
    ) -> None:
        self.rehearser = rehearser
        self.root = root
        self.axis = axis
        self.invocation = invocation
        self.symptom = symptom
        self.log = log
        self._site = first_site(rehearser.pool, run_settings(rehearser.session, root), root.directory)
        if self._site.settings.kind is RootKind.STACK:
            raise UsageError("for a stack, use --compare-plans, or bisect a command in one of its units")
        self._leader: Installed | None = None  # the first whose `init` passed: the rest use its modules and providers

    def run(self, good: Version, bad: Version, repeat: int | None) -> Boundary:
        releases = _versions_after(self.axis, good, bad)
        self._settle_backend(good, bad)
        samples = [self._trial(bad) for _ in range(repeat or _SAMPLES)]
        while not repeat and len(samples) < _MOST_TRIALS and not any(samples):
            samples.append(self._trial(bad))
        failures = list(filter(None, samples))
        if not failures:
            raise TfwrapError(f"the command did not fail on {bad} in {len(samples)} trials")
        self.log(f"{bad}: bad ({len(failures)} of {len(samples)} trials)")
        trials = repeat or _trials_needed(len(failures), len(samples))
        on_good = self._first_failure(good, trials)
        if on_good:
            raise TfwrapError(f"the command fails on {good} too: {on_good.failure.message}")
        outputs = {bad: failures[0].output}
        self.axis.done_with(bad)

        def passes(version: Version) -> bool:
            failed = self._first_failure(version, trials)
            self.axis.done_with(version)
            if failed:
                outputs[version] = failed.output
            return failed is None

        last, first = _neighbours(good, releases, passes)
        return Boundary(last, first, outputs[first])

    def _first_failure(self, version: Version, trials: int) -> _Failed | None:
        for _ in range(trials):
            failed = self._trial(version)
            if failed:
                self.log(f"{version}: bad")
                return failed
        self.log(f"{version}: good ({trials} trials)")
        return None

    def _settle_backend(self, *versions: Version) -> None:
        """Use what the user's `init` added to the backend's block, if either release takes the record for current."""
        if self.invocation.subcommand in (*_NEED_NO_INIT, "validate"):
            return
        for version in versions:
            with running(self._site, self.axis.variant(version), {}) as runner:
                settled = settled_site(runner)
            if not isinstance(settled, Failure):
                self._site = settled
                return
        raise TfwrapError(str(settled))

    def _trial(self, version: Version) -> _Failed | None:
        variant = self.axis.variant(version)
        generated = self.rehearser.discovery(self._site, variant).generated
        with running(self._site, variant, generated) as runner:
            phase, completed = self._run_in(runner)
            output = flatten(runner.copy.with_real_paths(completed.text))
            failure = runner.failure(phase, completed)
            init_error = runner.failure(Phase.INIT, completed)
        if phase is Phase.INIT or self.invocation.subcommand in _NEED_NO_INIT:
            self.axis.refuse(init_error, version)
        is_bad = completed.status != 0
        if self.symptom:
            is_bad = re.search(self.symptom, output) is not None
        return _Failed(output, failure) if is_bad else None

    def _run_in(self, runner: Runner) -> tuple[Phase, Completed]:
        subcommand = self.invocation.subcommand
        if subcommand in ("init", "get") and not self.axis.varies_release:  # only this puts a locked version in place
            return Phase.INIT, run_init(runner, self._leader, backend=not self.invocation.disabled("backend"))
        if subcommand not in _NEED_NO_INIT:
            completed = run_init(runner, self._leader, backend=subcommand != "validate")
            if completed.status != 0:
                return Phase.INIT, completed
            failure = init_failure(runner, completed, backend=subcommand != "validate")
            installed = keep_installed(runner)
            if subcommand in _RUN_CONFIGURATION:
                failure = failure or self.rehearser.vet(self.root, runner.variant, installed)
            if failure:
                raise TfwrapError(str(failure))
            self._leader = self._leader or installed
        # What TF_CLI_ARGS* adds was vetted with the user's command.
        inherited = self._site.settings.world.env_starting("TF_CLI_ARGS")
        completed = runner.run(self._arguments(), inherited)
        if completed.status == 2 and self.invocation.enabled("detailed-exitcode"):
            completed = completed._replace(status=0)
        return Phase.PLAN, completed

    def _arguments(self) -> list[str]:
        """Return the user's command, made harmless. The last use of a flag wins, and flags end at the first operand."""
        args = list(self.invocation.args_without_chdir)
        subcommand = self.invocation.subcommand
        if subcommand in _OVERRULING:
            args.insert(len(args) - len(self.invocation.operands), _OVERRULING[subcommand])
        if subcommand == "plan":
            after = args.index(subcommand) + 1
            args[after:after] = harmless_flags(self._site.settings.plan(self._site.workspace)).args
        return args


def _trials_needed(failures: int, samples: int) -> int:
    # A cautious estimate: five failures out of five may still be a fault that shows on most runs only.
    chance = failures / (samples + 1)
    return min(math.ceil(math.log(_MISS) / math.log(1 - chance)), _MOST_TRIALS)
