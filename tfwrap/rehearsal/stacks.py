"""Asking Terragrunt, in a private copy, which units and stacks a repository has, and what its stacks generate."""

import json
import os
from typing import NamedTuple

from tfwrap.base.files import is_under
from tfwrap.facts.terragrunt_stack import STACK_FOLDER, template_folders
from tfwrap.rehearsal.failures import Failure, Phase
from tfwrap.rehearsal.runner import Runner, running
from tfwrap.rehearsal.site import COPY_TOP, Generated, Site
from tfwrap.rehearsal.variant import Variant


class Discovery(NamedTuple):
    """Folders are real paths. A template is neither a unit nor a stack."""

    units: list[str] = []  # that are written by hand
    stacks: dict[str, list[str] | Failure] = {}  # each with the units that it generates
    generated: Generated = {}
    failure: Failure | None = None  # Terragrunt could not be asked


def discover(site: Site, variant: Variant) -> Discovery:
    """Every stack is generated, since a unit may depend on one that another stack makes."""
    with running(site, variant, {}) as runner:
        found = _find(runner)
        if isinstance(found, Failure):
            return Discovery(failure=found)
        by_hand = {folder: kind for folder, kind in found.items() if STACK_FOLDER not in folder.split(os.sep)}
        stack_folders = [folder for folder, kind in by_hand.items() if kind == "stack"]
        templates = template_folders(site.settings.world, stack_folders)
        units = [folder for folder, kind in by_hand.items() if kind == "unit" and folder not in templates]
        failures = {stack: _generate(runner, stack) for stack in stack_folders if stack not in templates}
        if not failures:
            return Discovery(units)
        after = _find(runner)
        if isinstance(after, Failure):
            return Discovery(failure=after)
        made = [folder for folder, kind in after.items() if kind == "unit" and folder not in by_hand]
        stacks = {stack: failure or _units_of(stack, made, list(failures)) for stack, failure in failures.items()}
        return Discovery(units, stacks, dict(each for stack in stacks for each in _files_made(runner, stack)))


def _find(runner: Runner) -> dict[str, str] | Failure:
    assert runner.terragrunt is not None
    top = runner.site.checkout.top
    completed = runner.terragrunt.run(["find", "--json", "--hidden"], top)
    if completed.status != 0:  # from 1.0 the flag is the default, and is due to be removed
        completed = runner.terragrunt.run(["find", "--json"], top)
    if completed.status != 0:
        return runner.failure(Phase.INIT, completed)
    try:
        listed = json.loads(completed.output) or []
        return {os.path.normpath(os.path.join(top, each["path"])): each["type"] for each in listed}
    except (ValueError, KeyError, TypeError):
        return Failure(Phase.INIT, "`terragrunt find` printed no list in a format that tfwrap knows")


def _generate(runner: Runner, stack: str) -> Failure | None:
    assert runner.terragrunt is not None
    completed = runner.terragrunt.run(["stack", "generate"], stack)
    return None if completed.status == 0 else runner.failure(Phase.INIT, completed)


def _units_of(stack: str, made: list[str], stacks: list[str]) -> list[str] | Failure:
    inner = [other for other in stacks if other != stack and is_under(other, stack)]
    units = [unit for unit in made if is_under(unit, stack) and not any(is_under(unit, other) for other in inner)]
    return sorted(units) or Failure(Phase.INIT, "Terragrunt generated no unit from this stack")


def _files_made(runner: Runner, stack: str) -> list[tuple[str, tuple[bytes, int]]]:
    files = []
    for real in runner.copy.changed_files(stack):
        path = runner.copy.path(real)
        if ".git" not in os.path.relpath(real, stack).split(os.sep):
            with open(path, "rb") as file:
                content = file.read().replace(os.fsencode(runner.copy.top), COPY_TOP)
            files.append((real, (content, os.stat(path).st_mode)))
    return files
