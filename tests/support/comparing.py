"""A rehearsal of the sandbox's project on real binaries, with no command around it."""

import json
from contextlib import contextmanager

from tests.support import binaries
from tfwrap.base.tools import BY_NAME
from tfwrap.base.versions import parse_version
from tfwrap.base.world import World
from tfwrap.language.tree import Loader
from tfwrap.rehearsal.describing import described
from tfwrap.rehearsal.failures import Secrets
from tfwrap.rehearsal.plan_pair import PlanPair
from tfwrap.rehearsal.plans import Plan
from tfwrap.rehearsal.process_pool import ProcessPool
from tfwrap.rehearsal.redaction import Redaction
from tfwrap.rehearsal.root import Rehearsal
from tfwrap.rehearsal.run_settings import RootKind, RunSettings
from tfwrap.rehearsal.stacks import Discovery, discover
from tfwrap.rehearsal.variant import Program, Variant

CALL = 'module "m" {\n  source = "./m"\n}\n'
_KINDS = {"terragrunt.hcl": RootKind.UNIT, "terragrunt.stack.hcl": RootKind.STACK}


def variant(box, release, files=None):
    """The project on a release, with other content in some files. Each run of the binary is logged for `runs`."""
    name, _, number = release.rpartition(" ")
    script = f'#!/bin/sh\necho "$1" >> {box.root}/runs\nexec {binaries.real(release)} "$@"\n'
    path = box.root / "logged" / release.replace(" ", "-")
    if not path.exists():
        box.program(path, script.encode())
    edits = {str(box.project / file): text.encode() for file, text in (files or {}).items()}
    return Variant(Program(BY_NAME[name or "terraform"], parse_version(number), str(path)), edits)


def runs(box):
    """The commands that were run since the last call, in alphabetical order."""
    log = box.root / "runs"
    commands = log.read_text().split()
    log.unlink()
    return sorted(commands)


@contextmanager
def rehearsal_of(box, release, *, init=(), plan=(), env=None):
    baseline = variant(box, release)
    world = World(
        box.environment(binaries.environment(box.home, release) | {"PATH": box.env["PATH"]} | (env or {})), "/"
    )
    folder = str(box.project)
    kind = next((kind for name, kind in _KINDS.items() if (box.project / name).exists()), RootKind.PLAIN)
    discoveries = discover if kind is RootKind.STACK else lambda *_: Discovery()
    storage = Loader(world).folder(baseline.program.tool, folder).storage
    settings = RunSettings(world, folder, kind, init, plan, (), 120, storage, False, Secrets())
    with ProcessPool(2) as pool:
        yield Rehearsal(pool, settings, baseline, lambda *_: None, discoveries)


def compared(box, release, files=None, *, to=None, **options):
    """The one comparison of the project with a candidate that has these files."""
    with rehearsal_of(box, release, **options) as rehearsal:
        (comparison,) = rehearsal.compare(variant(box, to or release, files))
    return comparison


def change(after, actions=("update",), address="a.b", sets=None, **fields):
    """One entry of a plan's `resource_changes`. The configuration `sets` these expressions, or else every attribute."""
    written = {name: {"constant_value": 0} for name in after or ()} if sets is None else sets
    inner = {"actions": actions, "after": after, "after_sensitive": {}} | fields
    return {"address": address, "type": "a", "change": inner, "expressions": written}


def plan_with(*changes, **fields):
    blocks = [{"address": each["address"].partition("[")[0], "expressions": each["expressions"]} for each in changes]
    document = {"resource_changes": changes, "configuration": {"root_module": {"resources": blocks}}}
    return Plan().read(json.dumps({"format_version": "1.2"} | document | fields))


def differences_of(current, candidate, secrets=()):
    pair = PlanPair(current, candidate)
    return described(pair, pair.differing, Redaction(Secrets(lambda: secrets), current, candidate))
