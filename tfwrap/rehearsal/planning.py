"""Running `plan` in a copy, and reading what it plans."""

import json
import os
import re
import zipfile

from tfwrap.base.world import World
from tfwrap.facts.rehearsal_flags import harmless_flags
from tfwrap.language.installed import read_manifest
from tfwrap.objects.provider_source import ProviderSource, stored_source
from tfwrap.rehearsal.failures import Failure, Phase
from tfwrap.rehearsal.plans import Plan, UnreadablePlan
from tfwrap.rehearsal.runner import Runner

_CHECK_BLOCK = re.compile(r'\bcheck\b"?\s*[":\w]')
_HAS_CHANGES = 2  # the status of `plan -detailed-exitcode`


def make_plan(runner: Runner, *, in_full: bool = False) -> Plan | Failure:
    """Plan. Unless `in_full`, one with no changes is not read, which would start every provider again."""
    invocation = runner.settings.plan(runner.site.workspace)
    flags = harmless_flags(invocation)
    args = ["plan", *flags.args, "-input=false", "-no-color", "-lock=false", "-detailed-exitcode"]
    planned = runner.run([*args, f"-out={runner.plan_path}"], dict(flags.environ))
    if planned.status not in (0, _HAS_CHANGES) or re.search(r"^panic: ", planned.text, re.M):
        return runner.failure(Phase.PLAN, planned)
    plan = Plan(_code(runner))
    plan.schemas = _schemas(runner.plan_path)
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


def _schemas(plan_path: str) -> dict[tuple[ProviderSource, str], tuple[int, int]] | None:
    """Return the schema versions, of objects and of their identities, in which `apply` would write each stored type.

    A saved plan holds the state as the providers have upgraded it. None if the plan is encrypted.
    """
    try:
        with zipfile.ZipFile(plan_path) as archive:
            resources = json.loads(archive.read("tfstate")).get("resources") or ()
    except (OSError, KeyError, ValueError, zipfile.BadZipFile):
        return None
    schemas = {}
    for resource in resources:
        source = stored_source(resource.get("provider", ""))
        if source and resource.get("mode") == "managed" and resource.get("instances"):
            first = resource["instances"][0]
            versions = first.get("schema_version", 0), first.get("identity_schema_version", 0)
            schemas[source.short, resource["type"]] = versions
    return schemas


def _code(runner: Runner) -> str:
    """Return the text of every module that the binary has loaded."""
    world = World({}, runner.working_folder)
    records = read_manifest(world, runner.data).records.values()
    texts = []
    for directory in {".", *(record.directory for record in records)}:
        folder = world.absolute(directory)
        for name in world.names(folder, runner.program.tool.suffixes):
            texts.append(world.read_if_possible(os.path.join(folder, name)) or b"")
    return b"\n".join(texts).decode(errors="replace")
