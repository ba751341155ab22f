"""Runs a rule's fixtures through the engine and, when given one, a real binary. scripts/verify-rules uses it too."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tests import binaries
from tfwrap.base.versions import within
from tfwrap.base.world import World
from tfwrap.facts.invocation import GUARDED, read_invocation
from tfwrap.facts.plan import find_saved_plan, planned_configuration
from tfwrap.language.tree import Loader
from tfwrap.rules.catalogue import BUILTIN, load_catalogue
from tfwrap.rules.context import Context
from tfwrap.rules.engine import Engine
from tfwrap.workflows.explain import flatten

RULES = Path(BUILTIN)
RUNNABLE = {"terraform": [">= 1.0.0"], "opentofu": [">= 1.6.0"]}
GATE_COMMANDS = {"load": "validate", "validate": "validate", "plan": "plan", "test": "test", "init": "init"}


@cache
def catalogue():
    return load_catalogue(world_in(RULES))


def world_in(folder, extra=None):
    world = World(extra or {}, str(folder))
    world.writable_home = None
    return world


def engine_for(tool, folder, args=None, env=None):
    world = world_in(folder, env)
    invocation = read_invocation(args, world) if args is not None else None
    root = invocation.directory if invocation else str(folder)
    plan = invocation and find_saved_plan(invocation, world)
    config = planned_configuration(plan, tool, root) if plan else Loader(world).load(tool, root)
    return Engine(catalogue(), Context(config, world, invocation, plan))


class Step(NamedTuple):
    text: str
    findings: dict  # by release, for a `terraform` step
    status: int | None  # None when it was not run
    output: str


def replay(rule, tool, source, steps, releases, binary=None):
    """Each step's findings for `rule` on each of `releases`, and what `binary` did with it."""
    done = []
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch, "work").resolve()
        shutil.copytree(source, work, symlinks=True)
        base = binaries.environment(scratch, binary) | {"TF_INPUT": "0", "TERRAFORM": str(binary or "true")}
        for text in steps:
            line = text.removeprefix("- ")
            findings, env, command = {}, {}, ["bash", "-c", line]
            if re.match(r"""(\w+=('[^']*'|"[^"]*"|\S)* +)*terraform\b""", line):
                words = shlex.split(line)
                start = words.index("terraform")
                env, args = dict(word.split("=", 1) for word in words[:start]), words[start + 1 :]
                engine = engine_for(tool, work, args, env)
                if engine.context.invocation.operation in GUARDED:
                    affected = [release for release in releases if rule.affects(tool, release)]
                    findings = {release: list(engine.findings_of(rule, release)) for release in affected}
                for error in engine.failures.values():
                    raise error
                command = binary and [binary, *args]
            if not command:
                done.append(Step(text, findings, None, ""))
                continue
            result = subprocess.run(
                command, cwd=work, env=base | env, stdin=subprocess.DEVNULL, capture_output=True, timeout=180
            )
            output = flatten((result.stdout + result.stderr).decode(errors="replace"))
            done.append(Step(text, findings, result.returncode, output))
            if binary and result.returncode and line == text:
                break
    return done


def place_of(finding):
    place = finding.hit.place
    return place and f"{os.path.normpath(place.file.path).rpartition('/work/')[2]}:{place.line}"


def steps_of(rule, variant):
    return rule.fixture.get(f"{variant}_steps", rule.fixture["steps"])


def can_run(rule, tool, version):
    ranges = rule.fixture.get("releases", RUNNABLE)
    return "unrunnable" not in rule.fixture and within(version, ranges.get(tool.name, ()))


@cache
def gate_examples():
    stages = {name: row["stage"] for name, row in tomllib.loads((RULES / "gates.toml").read_text()).items()}
    examples = tomllib.loads((RULES / "gate-examples.toml").read_text())
    return {name: {"args": [GATE_COMMANDS.get(stages[name])]} | example for name, example in examples.items()}


def write_files(folder, files):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(folder)
