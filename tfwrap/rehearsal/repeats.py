"""Repeating `validate`, to catch a release's fault that strikes at random."""

import glob
import os

from tfwrap.base import stamps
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


def first_validation_failure(runner: Runner, *, repeats: bool, has_planned: bool) -> Failure | None:
    """Validate once, or with `repeats` many times. Large providers are started at most once, and the rest are loads.

    `plan` validates everything but test files, so after it even that one run is spared.
    """
    validations = VALIDATIONS if repeats else 1
    if has_large_providers(runner):
        validations = 0 if has_planned and not _has_tests(runner) else 1
    failure = _first_failure(runner, validations)
    if failure or not repeats:
        return failure
    loads = VALIDATIONS - validations
    if stamps.listing(os.path.join(runner.data, "modules"), ("",)):
        loads += _LOADS
    data = runner.data_with_only_modules("loads")  # `validate` finds no provider there, and ends early
    outcomes = together([lambda: outline_of(runner.validate(data))] * loads, _LANES)
    if len(set(outcomes)) > 1:
        return _first_failure(runner, _VALIDATIONS_ON_SUSPICION)
    return None


def has_large_providers(runner: Runner) -> bool:
    programs = glob.glob(os.path.join(glob.escape(runner.data), "providers", *["*"] * 5, "terraform-provider-*"))
    return sum(map(os.path.getsize, programs)) > _LARGE_PROVIDERS


def _has_tests(runner: Runner) -> bool:
    patterns = (os.path.join(folder, "*.t*test.*") for folder in (".", "tests"))
    return any(glob.glob(pattern, root_dir=runner.working_folder) for pattern in patterns)


def _first_failure(runner: Runner, runs: int) -> Failure | None:
    failures: list[Failure] = []

    def validate() -> None:
        if not failures:
            failures.extend(filter(None, [runner.validation_failure()]))

    together([validate] * runs, _LANES)
    return next(iter(failures), None)
