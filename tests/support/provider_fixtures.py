"""Runs the fixture of a rule about a provider: through the engine, and on the real provider."""

import json
import platform
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.support import binaries
from tests.support.provider_builds import subject_of
from tests.support.rule_fixtures import (
    EVERY_STEP,
    MAY_FAIL,
    RULES,
    TERRAFORM_STEP,
    Step,
    engine_for,
    run_step,
    servers_for,
    split_step,
)
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import parse_version
from tfwrap.rules.rule import listed

RELEASE = "1.14.9"  # of Terraform, unless a fixture names another
STATE = "terraform.tfstate"
RECORDED_STATE = "stored.json"
_PLATFORM = f"{platform.system().lower()}_{'arm64' if platform.machine() in ('arm64', 'aarch64') else 'amd64'}"
_LONGEST_TEXT = 48  # of a recorded string, so that no key is kept whole


class Run(NamedTuple):
    findings: dict  # by command: what the engine says before the steps
    earlier: list  # of Step
    steps: list
    state: dict | None  # as the earlier steps left it


def lock_text(versions, host="registry.terraform.io"):
    """A provider lock with no checksums, from each source to its version."""
    return "".join(f'provider "{host}/{source}" {{\n  version = "{each}"\n}}\n' for source, each in versions.items())


def select(work, source, version, program=None):
    """Leaves what `init` would, without the cost of summing a program of up to a gigabyte before every command."""
    (work / ".terraform.lock.hcl").write_text(lock_text({source: version}))
    if program:
        folder = work / ".terraform/providers/registry.terraform.io" / source / str(version) / _PLATFORM
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / program.name).exists():
            (folder / program.name).symlink_to(program)


@contextmanager
def _copy_of(rule, variant):
    with tempfile.TemporaryDirectory() as scratch:
        yield shutil.copytree(RULES / rule.id / variant, Path(scratch, "work").resolve())


def _steps(rule, variant, key):
    return rule.fixture.get(f"{variant}_{key}", rule.fixture.get(key, ()))


def _findings(rule, work, variant):
    """The engine is asked with the variables and flags of the first `terraform` step."""
    lines = (step.removeprefix(MAY_FAIL) for step in _steps(rule, variant, "steps"))
    env, (_, *flags) = split_step(next(filter(TERRAFORM_STEP.match, lines)))
    found = {}
    for command in ("plan", "apply"):
        engine = engine_for(TERRAFORM, work, [command, *flags], env, only=rule)
        found[command] = engine.findings(parse_version(rule.fixture.get("release", RELEASE)), notes=True)
        for error in engine.failures.values():
            raise error
    return found


def as_recorded(work, rule, variant, version):
    """Gives a copy of a fixture this version, and the state that the real provider left when it was recorded."""
    recorded = RULES / rule.id / RECORDED_STATE
    select(work, subject_of(rule)[0], version)
    if recorded.exists():
        (work / STATE).write_text(json.dumps(json.loads(recorded.read_text())[variant]))


def judged(rule, variant, version):
    """What the engine says of a fixture."""
    with _copy_of(rule, variant) as work:
        as_recorded(work, rule, variant, version)
        return _findings(rule, work, variant)


@contextmanager
def working_copy(rule, variant):
    """Gives a copy of a fixture, the binary, and an environment that reaches the fixture's servers."""
    binary = binaries.real(rule.fixture.get("release", RELEASE))
    with _copy_of(rule, variant) as work, servers_for(rule, binary, work.parent) as served:
        yield work, binary, binaries.environment(work.parent, binary) | served | {"TERRAFORM": str(binary)} | EVERY_STEP


def replay(rule, variant, earlier, later):
    """Runs `earlier_steps` on one version and `steps` on another. Each is given with its program."""
    source, _ = subject_of(rule)
    with working_copy(rule, variant) as (work, binary, env):
        select(work, source, *earlier)
        before = run_all(_steps(rule, variant, "earlier_steps"), binary, work, env)
        select(work, source, *later)
        state = json.loads((work / STATE).read_text()) if (work / STATE).exists() else None
        findings = _findings(rule, work, variant)
        is_ready = not any(step.failed() for step in before)
        steps = run_all(_steps(rule, variant, "steps"), binary, work, env) if is_ready else []
        return Run(findings, before, steps, state)


def run_all(steps, binary, work, base):
    done = []
    for text in steps:
        line = text.removeprefix(MAY_FAIL)
        env, command = {}, ["bash", "-c", line]
        if TERRAFORM_STEP.match(line):
            env, args = split_step(line)
            command = [binary, *args]
        done.append(Step(text, {}, *run_step(command, work, base | env)))
        if done[-1].failed():
            break
    return done


def reduced(state, rule):
    """The state with only what the rule asks about."""
    asked = [path.split(".") for path in _stored_paths(rule.trigger)]
    resources = []
    for resource in state["resources"] if state else ():
        instances = []
        for instance in resource["instances"]:
            kept = {
                key: instance[key] for key in ("index_key", "status", "schema_version", "identity") if key in instance
            }
            instances.append(kept | {"attributes": _along(instance["attributes"], asked)})
        names = {key: resource[key] for key in ("module", "mode", "type", "name") if key in resource}
        resources.append(names | {"instances": instances})
    return {"version": 4, "resources": resources}


def _stored_paths(specs):
    for spec in specs:
        yield from spec.get("stored", {}).get("attributes", ())
        for key in ("also", "unless", "parent", "child"):
            yield from _stored_paths(listed(spec.get(key, ())))


def _along(value, paths):
    """The parts of a value that the paths lead to. A list keeps its length."""

    def onward(step):
        return [path[1:] for path in paths if not path or path[0] in (step, "*")]

    if isinstance(value, dict):
        return {name: _along(member, onward(name)) for name, member in value.items() if onward(name)}
    if isinstance(value, list):
        return [_along(item, onward(str(index))) for index, item in enumerate(value)]
    return value[:_LONGEST_TEXT] if isinstance(value, str) else value
