"""Runs a rule's fixtures through the engine and, when given one, a real binary. scripts/verify-rules uses it too."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import tomllib
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path
from string import Template
from typing import NamedTuple

from tests.support import binaries
from tests.support.files import world_in
from tfwrap.base.versions import parse_constraint, within
from tfwrap.binaries.asking import pull_state
from tfwrap.binaries.running import kill_with_children
from tfwrap.facts.invocation import GUARDED, read_invocation
from tfwrap.project.session import Root, Session
from tfwrap.rules.catalogue import BUILTIN, load_catalogue
from tfwrap.rules.rule import listed
from tfwrap.workflows.explain.run import flatten

RULES = Path(BUILTIN)
RUNNABLE = {"terraform": [">= 1.0.0"], "opentofu": [">= 1.6.0"]}
FIRST_LINE_READ = (0, 12)  # 0.11 has another language, so a range that starts at 0.12.0 has no neighbour there
GATE_COMMANDS = {"load": "validate", "validate": "validate", "plan": "plan", "test": "test", "init": "init"}
GATE_COMMANDS["backend"] = "init"
WHEN_CROSSED = ("change", "deprecation")
MAY_FAIL = "- "
EVERY_STEP = {"TF_INPUT": "0", "GOGC": "400"}  # a short run then spends less on collecting garbage
TERRAFORM_STEP = re.compile(r"""(\w+=('[^']*'|"[^"]*"|\S)* +)*terraform\b""")


@cache
def catalogue():
    return load_catalogue(world_in(RULES))


class SessionWith(Session):
    """The production wiring, with a catalogue that is already parsed."""

    def __init__(self, world, parsed):
        super().__init__(world)
        self._parsed = parsed

    def catalogue(self, root):
        return self._parsed


def catalogue_of(rule):
    """So that asking about one rule does not cost every other."""
    if rule.kind == "gate":
        return catalogue()._replace(gates=[rule]).with_rules([])
    return catalogue()._replace(gates=[]).with_rules([rule])


def detectors_of(rule):
    """Each "file.function" that the rule's triggers name, at any depth."""
    triggers = list(rule.trigger)
    for trigger in triggers:
        triggers += [*listed(trigger.get("also", [])), *listed(trigger.get("unless", []))]
    return {trigger["detector"] for trigger in triggers if "detector" in trigger}


def engine_for(tool, folder, args=None, env=None, only=None):
    world = world_in(folder, env)
    session = SessionWith(world, catalogue_of(only) if only else catalogue())
    if args is None:
        return session.engine(Root(tool, str(folder)))
    invocation = read_invocation(args, world)
    return session.engine(Root(tool, invocation.directory), invocation)


def reported(engine, rule, release):
    """What the engine tells its callers about this rule. It is the engine that applies the range."""
    if rule.kind in WHEN_CROSSED:
        findings = engine.crossed(_release_without(rule, engine.tool, release), release)
    else:
        findings = engine.findings(release, notes=True)
    return [finding for finding in findings if finding.rule.id == rule.id]


def _release_without(rule, tool, fallback):
    """Where a move must start to meet the rule."""
    for release in reversed(catalogue().releases(tool)):
        if not rule.affects(tool, release):
            return release
    return fallback._replace(major=0, minor=0, patch=0)


class Edges(NamedTuple):
    inside: set  # the first and last release of each range
    outside: set  # the releases next to those


def edges(rule, tool):
    released = catalogue().releases(tool)
    upcoming = released[0]._replace(minor=released[0].minor + 1, patch=0)
    ranges = rule.affected.get(tool.name, ())
    inside, neighbours = set(), set()
    for text in ranges:
        is_out = any(parse_constraint(text).allows(release) for release in released)
        known = released if is_out else [upcoming, *released]
        indexes = [index for index, release in enumerate(known) if parse_constraint(text).allows(release)]
        assert indexes, f"{text} holds no release"
        first, last = min(indexes), max(indexes)
        inside |= {known[first], known[last]}
        neighbours |= {known[index] for index in (first - 1, last + 1) if 0 <= index < len(known)}
    outside = {release for release in neighbours if not within(release, ranges)}
    return Edges(inside, {release for release in outside if release.line >= FIRST_LINE_READ})


class Step(NamedTuple):
    text: str
    findings: dict  # by release, for a `terraform` step
    status: int | None  # None when it was not run
    output: str

    def stopped(self, release):
        return any(finding.severity == "error" for finding in self.findings.get(release, ()))

    def failed(self):
        return bool(self.status) and not self.text.startswith(MAY_FAIL)


def replay(rule, tool, source, steps, releases, binary=None):
    """Each step's findings for `rule` on each of `releases`, and what `binary` did with it."""
    done = []
    with tempfile.TemporaryDirectory() as scratch, servers_for(rule, binary, scratch) as served:
        work = Path(scratch, "work").resolve()
        shutil.copytree(source, work, symlinks=True)
        base = binaries.environment(scratch, binary) | served | {"TERRAFORM": str(binary or "true")} | EVERY_STEP
        for text in steps:
            line = text.removeprefix(MAY_FAIL)
            if TERRAFORM_STEP.match(line):
                env, args = split_step(Template(line).safe_substitute(served))
                engine = engine_for(tool, work, args, env, only=rule)
                if served and rule.fixture.get("needs_binary"):  # the state is on the server
                    engine.use_state(partial(pull_state, str(binary), str(work), _overlaid(base, env)))
                findings = _findings_by_release(engine, rule, releases)
                command = binary and [binary, *args]
            else:
                env, findings, command = {}, {}, ["bash", "-c", line]
            if not command:
                done.append(Step(text, findings, None, ""))
                continue
            step = Step(text, findings, *run_step(command, work, _overlaid(base, env)))
            done.append(step)
            if binary and step.failed():
                break
    return done


def servers_for(rule, binary, scratch):
    names = rule.fixture.get("servers")
    if not binary or names is None:
        return nullcontext({})
    from tests.support.servers import serving  # it imports cryptography, which most tests do without

    return serving(names, scratch)


def _overlaid(base, env):
    """A step's variable replaces the one of that name in either case, as a proxy may be named in either."""
    replaced = {name.upper() for name in env}
    return {name: value for name, value in base.items() if name not in replaced} | env


def split_step(line):
    words = shlex.split(line)
    start = words.index("terraform")
    env = dict(word.split("=", 1) for word in words[:start])
    return env, words[start + 1 :]


def _findings_by_release(engine, rule, releases):
    if engine.context.invocation.operation not in GUARDED:
        return {}
    findings = {release: reported(engine, rule, release) for release in releases}
    for error in engine.failures.values():
        raise error
    return findings


def run_step(command, folder, env):
    """A binary that crashes may leave a provider running. A pipe would wait for it, so files are used."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
        process = subprocess.Popen(command, cwd=folder, env=env, process_group=0, **streams)
        try:
            status = process.wait(timeout=300)
        finally:
            kill_with_children(process)
        stdout.seek(0)
        stderr.seek(0)
        return status, flatten((stdout.read() + stderr.read()).decode(errors="replace"))


def place_of(finding):
    place = finding.hit.place
    return place and f"{os.path.normpath(place.file.path).rpartition('/work/')[2]}:{place.line}"


def steps_of(rule, variant):
    return rule.fixture.get(f"{variant}_steps", rule.fixture["steps"])


def can_run(rule, tool, version):
    if not rule.fixture or "unrunnable" in rule.fixture:
        return False
    ranges = rule.fixture.get("releases", RUNNABLE)
    return within(version, ranges.get(tool.name, ()))


@cache
def gate_examples():
    stages = {name: row["stage"] for name, row in tomllib.loads((RULES / "gates.toml").read_text()).items()}
    examples = tomllib.loads((RULES / "gate-examples.toml").read_text())
    return {name: {"args": [GATE_COMMANDS.get(stages[name])]} | example for name, example in examples.items()}
