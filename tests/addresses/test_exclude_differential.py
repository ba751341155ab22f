"""Terraform through the shim with -exclude, against OpenTofu's own flag, on generated projects.

TFWRAP_TEST_RELEASE=1.9.8 tries another release of Terraform.
"""

import os
import random
from collections import Counter

import pytest

from tests.addresses import projects
from tests.addresses.projects import prepare, run
from tests.support.backends import HttpBackend
from tests.support.seeds import seeds

MODES = [["plan"], ["plan"], ["plan", "-destroy"], ["plan", "-destroy"], ["plan", "-destroy", "-refresh=false"]]
CASES = 6  # for each project


def some_excludes(rng, instances):
    chosen = rng.sample(instances, min(len(instances), rng.choice((1, 1, 2))))
    return [rng.choice(projects.containers(instance)) for instance in chosen]


@pytest.mark.parametrize(("release", "first_seed"), [("1.15.5", 0), ("1.5.7", 8)])
def test_terraform_does_what_opentofu_does_or_refuses(box, release, first_seed):
    release = os.environ.get("TFWRAP_TEST_RELEASE", release)
    box.have(release)
    box.env["TFWRAP_VERSION"] = release
    twin = box.root / "twin"
    outcomes = Counter()
    with HttpBackend() as backend:
        for seed in seeds(3, first_seed):
            rng = random.Random(seed)
            before = projects.generate(rng, providers=seed % 4 == 1)
            after = projects.edited(rng, before)
            prepare(release, box.project, before, after, backend.block(str(seed)) * (seed % 2))
            prepare("tofu 1.11.5", twin, before, after, "")
            instances = sorted({*projects.instances(before), *projects.instances(after)})
            for case in range(CASES):
                excludes = some_excludes(rng, instances)
                args, event = [*rng.choice(MODES), "-json"], "planned_change"
                if case == CASES - 1:
                    args, event = [rng.choice(("apply", "destroy")), "-auto-approve", "-json"], "apply_complete"
                args += [f"-exclude={address}" for address in excludes]
                theirs = run("tofu 1.11.5", twin, *args)
                ours = box.terraform(*args, status=None)
                outcome = compare(ours, theirs, event, excludes)
                assert not outcome.startswith("wrong"), f"seed {seed}: {args}\n{ours.stderr}\n{outcome}"
                outcomes[outcome] += 1
                if outcome == "refused":
                    print(seed, args, ours.stderr.splitlines()[0])
    print(dict(outcomes))
    assert outcomes["same"] > 9 * outcomes["refused"]
    assert outcomes["same"] > outcomes.total() / 2


def compare(ours, theirs, event, excludes):
    if ours.returncode and "tfwrap: error" not in ours.stderr:
        return "both fail" if theirs.returncode else f"wrong: Terraform failed\n{errors(ours)}"
    if theirs.returncode and ours.returncode:
        return "both fail"
    expected = projects.changes(theirs.stdout, event)
    if ours.returncode:
        has_work = any(not address.startswith("output.") for address, _ in expected)
        return "nothing left" if "leaves nothing" in ours.stderr and not has_work else "refused"
    found = projects.changes(ours.stdout, event)
    if any(set(projects.containers(address)) & set(excludes) for address, _ in found):
        return "wrong: an excluded object changes"
    if theirs.returncode:  # it can fail on a reference to what it left out
        return "only OpenTofu fails"
    if found != expected:
        return f"wrong: only ours {found - expected}, only theirs {expected - found}"
    return "same"


def errors(result):
    return [line for line in result.stdout.splitlines() if '"@level":"error"' in line]
