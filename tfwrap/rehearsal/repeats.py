"""Repeating `validate`, to catch a release's fault that strikes at random."""

import glob
import os

from tfwrap.rehearsal.failures import Failure, outline_of
from tfwrap.rehearsal.process_pool import together
from tfwrap.rehearsal.runner import Runner

# A fault that strikes on half the runs is missed once in 2**8 times, and less often if `init` or `plan` has it too.
VALIDATIONS = 8
# A fault that depends on the order of a small Go map, as that of 1.2.0 does, strikes on about one run in ten. To
# miss it as seldom takes over 50 runs, so the rest are cheaper ones, which only load the modules.
_LOADS = 48
_VALIDATIONS_ON_SUSPICION = 64
_LANES = 2
_LARGE_PROVIDERS = 200 * 2**20  # bytes; they take a second or more to start


def repeated_validation(runner: Runner) -> Failure | None:
    """Return the first failure. With large providers only one run starts them, and the others are loads."""
    validations = 1 if _size_of_providers(runner) > _LARGE_PROVIDERS else VALIDATIONS
    failure = _first_failure(runner, validations)
    if failure:
        return failure
    loads = VALIDATIONS - validations
    if os.path.isdir(os.path.join(runner.data, "modules")):
        loads += _LOADS
    data = runner.data_with_only_modules("loads")  # `validate` finds no provider there, and ends early
    outcomes = together([lambda: outline_of(runner.validate(data))] * loads, _LANES)
    if len(set(outcomes)) > 1:
        return _first_failure(runner, _VALIDATIONS_ON_SUSPICION)
    return None


def _size_of_providers(runner: Runner) -> int:
    programs = glob.glob(os.path.join(glob.escape(runner.data), "providers", *["*"] * 5, "terraform-provider-*"))
    return sum(map(os.path.getsize, programs))


def _first_failure(runner: Runner, runs: int) -> Failure | None:
    failures: list[Failure] = []

    def validate() -> None:
        if not failures:
            failures.extend(filter(None, [runner.validation_failure()]))

    together([validate] * runs, _LANES)
    return next(iter(failures), None)
