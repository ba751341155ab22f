"""Running `plan` in a copy, and reading what it plans."""

import os
import re

from tfwrap.base.world import World
from tfwrap.facts.rehearsal_flags import harmless_flags
from tfwrap.language.installed import read_manifest
from tfwrap.rehearsal.diagnostics import warnings_in
from tfwrap.rehearsal.failures import Failure, Phase
from tfwrap.rehearsal.plans import Plan, UnreadablePlan
from tfwrap.rehearsal.runner import Runner
from tfwrap.rehearsal.stored_state import printed_objects, read_stored_state

_CHECK_BLOCK = re.compile(r'\bcheck\b"?\s*[":\w]')
_HAS_CHANGES = 2  # the status of `plan -detailed-exitcode`


def make_plan(runner: Runner, *, in_full: bool = False) -> Plan | Failure:
    """Plan. Unless `in_full`, one with no changes is not read, which would start every provider again."""
    invocation = runner.settings.plan(runner.site.workspace)
    flags = harmless_flags(invocation)
    args = ["plan", *flags.args, "-input=false", "-no-color", "-lock=false", "-detailed-exitcode"]
    if runner.program.version.line >= (1, 0):
        args.append("-json")  # as text, the binary gives only the first of the warnings that share a summary
    planned = runner.run([*args, f"-out={runner.plan_path}"], dict(flags.environ))
    if planned.status not in (0, _HAS_CHANGES) or re.search(r"^panic: ", planned.text, re.M):
        return runner.failure(Phase.PLAN, planned)
    plan = Plan(_code(runner))
    plan.warnings = warnings_in(runner.copy.with_real_paths(planned.text))
    stored = read_stored_state(runner.plan_path)
    if stored:
        plan.schemas, plan.has_objects = stored
    else:
        plan.has_objects = printed_objects(planned.text, invocation)
    refresh_only = invocation.enabled("refresh-only")
    # The status says nothing of check blocks, nor before 1.1 of outputs in every case.
    status_tells_all = runner.program.version.line >= (1, 1) and not _CHECK_BLOCK.search(plan.code)
    is_empty = planned.status == 0 and status_tells_all and os.path.exists(runner.plan_path)
    if is_empty and not in_full and not refresh_only:
        return plan
    shown = runner.ask("show", "-json", runner.plan_path)
    if shown.status != 0:
        return runner.failure(Phase.SHOW, shown._replace(output=b""))
    try:
        return plan.read(shown.output.decode(errors="replace"), runner.copy.top, refresh_only=refresh_only)
    except UnreadablePlan:
        return Failure(Phase.SHOW, "it printed no plan in a format that tfwrap knows")


def _code(runner: Runner) -> str:
    """Return the text of every module that the binary has loaded."""
    world = World({}, runner.working_folder)
    records = read_manifest(world, runner.data).records.values()
    texts = []
    for directory in sorted({".", *(record.directory for record in records)}):
        folder = world.absolute(directory)
        for name in world.names(folder, runner.program.tool.suffixes):
            texts.append(world.read_if_possible(os.path.join(folder, name)) or b"")
    return b"\n".join(texts).decode(errors="replace")
