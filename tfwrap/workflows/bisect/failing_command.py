"""Finding the first version on which a command fails. Each trial runs in a private copy."""

import math
import re
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.base.versions import Version
from tfwrap.binaries.running import Completed
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.rehearsal_flags import harmless_flags
from tfwrap.rehearsal.baseline import settled_site
from tfwrap.rehearsal.failures import Failure, Phase
from tfwrap.rehearsal.initialising import init_failure, keep_installed, run_init
from tfwrap.rehearsal.installed import Installed
from tfwrap.rehearsal.run_settings import RootKind
from tfwrap.rehearsal.runner import Runner, running
from tfwrap.workflows.bisect.axis import Axis, Boundary, neighbours
from tfwrap.workflows.explain.run import flatten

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


class _Failed(NamedTuple):
    output: str
    failure: Failure


def refuse_harm(invocation: Invocation) -> None:
    if invocation.subcommand not in _HARMLESS or any(map(invocation.enabled, _MOVES_STATE)):
        raise UsageError(
            f"bisect runs its command many times, so it takes only one that changes no infrastructure or state: "
            f"{', '.join(_HARMLESS)}"
        )


class CommandBisection:
    def __init__(self, axis: Axis, invocation: Invocation, symptom: str | None) -> None:
        self.rehearser = axis.rehearser
        self.root = axis.root
        self.axis = axis
        self.invocation = invocation
        self.symptom = symptom
        self.log = axis.log
        self._site = self.rehearser.site(self.root)
        if self._site.settings.kind is RootKind.STACK:
            raise UsageError("for a stack, use --compare-plans, or bisect a command in one of its units")
        self._leader: Installed | None = None  # the first whose `init` passed: the rest use its modules and providers

    def run(self, good: Version, bad: Version, repeat: int | None) -> Boundary:
        releases = self.axis.versions_after(good, bad)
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

        last, first = neighbours(good, releases, passes)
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
