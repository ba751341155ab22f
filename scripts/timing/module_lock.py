"""What a module lock costs: writing it, a fresh `init`, and a warm `plan`."""

import shutil
import time
from functools import partial

from scripts.timing.bench import RELEASE, row
from tests.support import binaries
from tests.support.registries import Registry, Repository, real_provider

MODULES = 6
FILES = 100  # in each package; terraform-aws-vpc has about that many
ROUND_TRIP_SECONDS = 0.03


def _package(calls=""):
    examples = {f"examples/{number}/main.tf": f"# {number}\n" * 1000 for number in range(FILES)}
    return examples | {"main.tf": f'resource "null_resource" "a" {{}}\n{calls}'}


def _publish(folder, registry, modules):
    """Half come from git, as those of the public registry do. Two call one more."""
    registry.add_provider("hashicorp/null", "3.2.4", real_provider("null", "3.2.4"), whole=True)
    registry.add_module("acme/label/null", "1.0.0", _package())
    for number in range(modules):
        files = _package('module "label" {\n  source = "acme/label/null"\n}\n' if number < 2 else "")
        location = None
        if number % 2:
            repository = Repository(folder / f"module-{number}")
            repository.commit(files, "v1.0.0")
            location = f"{repository.source}?ref=v1.0.0"
        registry.add_module(f"acme/m{number}/null", "1.0.0", files, location=location)


def _after_a_round_trip(answer, request):
    time.sleep(ROUND_TRIP_SECONDS)
    if callable(answer):
        answer(request)
    else:
        request.reply(200, answer)


def _calling(modules):
    calls = [f'module "m{number}" {{\n  source = "acme/m{number}/null"\n}}\n' for number in range(modules)]
    return {"main.tf": "".join(calls)}


def _unlock(folder):
    shutil.rmtree(folder / ".terraform", ignore_errors=True)
    (folder / ".tfwrap.lock").unlink(missing_ok=True)


def locking(bench, _args):
    with Registry(bench.scratch / "large-registry") as registry:
        _publish(bench.scratch / "large-registry", registry, 10 * MODULES)
        env = bench.with_real_binaries(RELEASE) | registry.environment()
        for modules in (MODULES, 10 * MODULES):
            folder = bench.project(f"locking-{modules}", _calling(modules))
            fresh = {"cwd": folder, "env": env, "before": partial(_unlock, folder)}
            jobs = bench.job("tfwrap", "lock", "--modules", **fresh), bench.job(binaries.real(RELEASE), "get", **fresh)
            ours, bare = bench.medians(*jobs, share=0, warm_ups=0)
            row(f"Real `lock --modules`, {modules + 2} modules", ours, "`get`", bare)


def module_lock(bench, _args):
    folder = bench.project("module-lock", _calling(MODULES))
    with Registry(bench.scratch / "registry") as registry:
        _publish(bench.scratch, registry, MODULES)
        env = bench.with_real_binaries(RELEASE) | registry.environment()
        bench.once(bench.job("tfwrap", "lock", "--modules", cwd=folder, env=env))
        fresh = {"cwd": folder, "env": env, "before": partial(shutil.rmtree, folder / ".terraform", True)}
        jobs = bench.job(binaries.real(RELEASE), "init", **fresh), bench.job("terraform", "init", **fresh)
        for server in ("on loopback", f"{ROUND_TRIP_SECONDS * 1000:g} ms away"):
            bare, ours = bench.medians(*jobs, share=0.3, warm_ups=1)
            row(f"Real fresh `init`, {MODULES + 2} locked modules, registry {server}", ours, "the binary alone", bare)
            registry.files = {path: partial(_after_a_round_trip, answer) for path, answer in registry.files.items()}
    unlocked = shutil.copytree(
        folder, bench.scratch / "no-lock", symlinks=True, ignore=shutil.ignore_patterns("*.lock*")
    )
    plans = [bench.job("terraform", "plan", cwd=each) for each in (folder, unlocked)]
    ours, without, bare = bench.medians(*plans, bench.bare_python, share=8)
    row("Warm `plan` there, with both locks", ours, "`python -IS -c pass`", bare)
    row("The same", ours, "with neither lock", without)
