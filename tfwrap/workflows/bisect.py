"""Finding the first release on which a command fails, or a plan differs. Each trial runs in a private copy."""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.base.versions import Version, newest_first
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.rehearsal_flags import harmless_flags
from tfwrap.workflows.evidence import Basis
from tfwrap.workflows.explain import flatten
from tfwrap.workflows.rehearsal.failures import Failure, Step
from tfwrap.workflows.rehearsal.rehearser import Rehearser
from tfwrap.workflows.rehearsal.script import scripts_for
from tfwrap.workflows.rehearsal.side import Side
from tfwrap.workflows.rehearsal.trials import Unsteady
from tfwrap.workflows.rehearsal.workshop import Completed
from tfwrap.workflows.session import Root, Session
from tfwrap.workflows.upgrading.results import RootTrial
from tfwrap.workflows.upgrading.search import last_good

_HARMLESS = (
    *("init", "get", "validate", "plan", "graph", "console", "fmt", "version", "modules", "output", "show"),
    *("providers", "providers schema", "state list", "state show", "state pull", "workspace list", "workspace show"),
)
_NEED_NO_INIT = ("init", "get", "fmt", "version")
_MOVES_STATE = ("migrate-state", "force-copy")
_OVERRULING = {"plan": "-lock=false", "fmt": "-write=false"}
_SAMPLES = 5  # of the bad release, to learn how often it fails
_MOST_TRIALS = 25
_MISS = 0.002  # the chance of taking a bad release for good that more trials are not worth lowering

Log = Callable[[str], None]


class Boundary(NamedTuple):
    last_good: Version
    first_bad: Version
    output: str = ""  # what the command printed on the bad one; it may hold secrets
    disagreements: Sequence[RootTrial] = ()


class _Failed(NamedTuple):
    output: str
    failure: Failure


def refuse_harm(invocation: Invocation) -> None:
    if invocation.subcommand not in _HARMLESS or any(map(invocation.enabled, _MOVES_STATE)):
        raise UsageError(
            f"bisect runs its command many times, so it takes only one that changes no infrastructure or state: "
            f"{', '.join(_HARMLESS)}"
        )


def _releases_after(session: Session, root: Root, good: Version, bad: Version, log: Log) -> list[Version]:
    """From the one next to `good` as far as `bad`, whichever is the newer."""
    offered, unlisted = session.releases(root).obtainable()
    if unlisted:
        log(f"only the releases on this machine are tried, as {unlisted}")
    requirements = session.configuration(root).requirements
    usable = {good, bad}
    for version in offered:
        if not version.pre and all(each.allows(version) for each in requirements):
            usable.add(version)
    ordered = newest_first(usable)
    if ordered.index(good) > ordered.index(bad):
        ordered.reverse()
    return ordered[ordered.index(good) + 1 : ordered.index(bad) + 1]


def _neighbours(good: Version, releases: list[Version], is_good: Callable[[Version], bool]) -> tuple[Version, Version]:
    index = last_good(releases, is_good)
    return [good, *releases][index + 1], releases[index + 1]


def bisect_plans(
    rehearser: Rehearser, root: Root, good: Version, bad: Version, plan_flags: Sequence[str], log: Log
) -> Boundary:
    """The first release that fails to plan, or plans something other than `good` does."""
    session = rehearser.session
    rehearser.program(root, good)
    rehearsals = rehearser.rehearsals(scripts_for(session, root, plan_flags), good)
    disagreements: dict[Version, list[RootTrial]] = {}

    def agrees(version: Version) -> bool:
        found = disagreements[version] = []
        for rehearsal in rehearsals:
            try:
                trial = rehearsal.attempt(rehearser.program(root, version), {})
            except Unsteady as error:
                raise TfwrapError(f"{good} planned once and then failed ({error}); try again") from None
            if trial.basis is not Basis.PLAN:
                raise TfwrapError(f"there is no plan to compare with, because on {good} {trial.limit}")
            if not trial.agrees:
                found.append(RootTrial(".", rehearsal.script.workspace, trial))
        log(f"{version}: {'bad' if found else 'good'}")
        return not found

    if agrees(bad):
        raise TfwrapError(f"{bad} plans the same as {good}")
    last, first = _neighbours(good, _releases_after(session, root, good, bad, log), agrees)
    return Boundary(last, first, disagreements=disagreements[first])


class CommandBisection:
    def __init__(self, rehearser: Rehearser, root: Root, invocation: Invocation, symptom: str | None, log: Log) -> None:
        self.rehearser = rehearser
        self.root = root
        self.invocation = invocation
        self.symptom = symptom
        self.log = log
        self._script, *_ = scripts_for(rehearser.session, root)
        self._leader: Side | None = None  # the first whose `init` passed: the rest use its modules and providers

    def run(self, good: Version, bad: Version, repeat: int | None) -> Boundary:
        releases = _releases_after(self.rehearser.session, self.root, good, bad, self.log)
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

        def passes(version: Version) -> bool:
            failed = self._first_failure(version, trials)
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

    def _trial(self, version: Version) -> _Failed | None:
        side = self.rehearser.side(self._script, self.rehearser.program(self.root, version), {})
        try:
            step, completed = self._run_in(side)
            output = flatten(side.stage.unstaged(completed.text))
            is_bad = completed.status != 0
            if self.symptom:
                is_bad = re.search(self.symptom, output) is not None
            return _Failed(output, side.failure(step, completed)) if is_bad else None
        finally:
            if side is not self._leader:
                side.remove()

    def _run_in(self, side: Side) -> tuple[Step, Completed]:
        subcommand = self.invocation.subcommand
        if subcommand not in _NEED_NO_INIT:
            if self._leader:
                side.follow(self._leader)
            completed = side.run_init(backend=subcommand != "validate")
            if completed.status != 0:
                return Step.INIT, completed
            failure = side.init_failure(completed, backend=subcommand != "validate")
            if failure:
                raise TfwrapError(failure.message)
            self._leader = self._leader or side
        # What TF_CLI_ARGS* adds was vetted with the user's command.
        inherited = {name: value for name, value in self._script.environ.items() if name.startswith("TF_CLI_ARGS")}
        completed = side.run(self._arguments(), inherited)
        if completed.status == 2 and self.invocation.enabled("detailed-exitcode"):
            completed = completed._replace(status=0)
        return Step.PLAN, completed

    def _arguments(self) -> list[str]:
        """The user's command. The last use of a flag wins, and flags end at the first operand."""
        args = list(self.invocation.args_without_chdir)
        subcommand = self.invocation.subcommand
        if subcommand in _OVERRULING:
            args.insert(len(args) - len(self.invocation.operands), _OVERRULING[subcommand])
        if subcommand == "plan":
            after = args.index(subcommand) + 1
            args[after:after] = harmless_flags(self._script.plan).args
        return args


def _trials_needed(failures: int, samples: int) -> int:
    # A cautious estimate: five failures out of five may still be a fault that shows on most runs only.
    chance = failures / (samples + 1)
    return min(math.ceil(math.log(_MISS) / math.log(1 - chance)), _MOST_TRIALS)
