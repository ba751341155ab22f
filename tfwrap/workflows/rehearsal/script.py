"""Everything that is needed to run one root in one workspace, read once from the user's files."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.world import World, repository_top
from tfwrap.facts.inputs import Inputs
from tfwrap.facts.invocation import Invocation, read_invocation
from tfwrap.facts.rehearsal_settings import read_rehearsal_settings
from tfwrap.facts.state import current_workspace, read_json
from tfwrap.facts.terragrunt_unit import Unit, find_unit
from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Evaluator
from tfwrap.language.tree import Configuration, data_folder
from tfwrap.workflows.rehearsal.failures import Secrets
from tfwrap.workflows.roots import roots_under
from tfwrap.workflows.session import Root, Session

_PATH_UPWARDS = re.compile(rb"(?:\.\./)+\w[\w.@/-]*")
_SECRET_NAME = re.compile(r"PASSW|PASSPHRASE|SECRET|TOKEN|CREDENTIAL|_KEY|CONN_STR|^TF_ENCRYPTION$", re.I)


class Script(NamedTuple):
    root: Root
    workspace: str
    init: Invocation
    plan: Invocation
    environ: Mapping[str, str]
    seconds: float
    data_folder: str  # the user's own
    copied: Sequence[str]
    left_out: Sequence[str]
    backend_settings: Mapping[str, Any]  # what the user's own `init` was given with -backend-config
    runs_remotely: bool
    reads_cwd: bool
    units: Sequence[Unit]  # for a Terragrunt unit: itself, then those that it depends on
    secrets: Secrets


def scripts_for(session: Session, root: Root, plan_flags: Sequence[str] = ()) -> list[Script]:
    """One for each workspace."""
    world = session.world
    settings = read_rehearsal_settings(world, root.directory)
    config = session.configuration(root)
    storage = config.root.folder.storage
    units = _units_needed(session, root)
    working_folder = root.directory
    if units:
        working_folder = units[0].working_folder or root.directory
    own_data = data_folder(world, working_folder)
    scripts = []
    for workspace in settings.workspaces or [current_workspace(world, working_folder)]:
        init = _invocation("init", settings.init, workspace, world, root)
        plan = _invocation("plan", (*settings.plan, *plan_flags), workspace, world, root)
        recorded = {}
        if not units and not init.values("backend-config"):
            recorded = recorded_backend_settings(world, own_data, storage)
        script = Script(
            root=root,
            workspace=workspace,
            init=init,
            plan=plan,
            environ=world.environ,
            seconds=settings.timeout,
            data_folder=own_data,
            copied=_paths_to_copy(root, config, units),
            left_out=[os.path.normpath(own_data), *_stray_state(root, storage)],
            backend_settings=recorded,
            runs_remotely=Evaluator(config, None).runs_remotely,
            reads_cwd=config.mentions(b"path.cwd"),
            units=units,
            secrets=Secrets(partial(_given_secrets, world, config, (init, plan), recorded)),
        )
        scripts.append(script)
    return scripts


def _invocation(command: str, flags: Sequence[str], workspace: str, world: World, root: Root) -> Invocation:
    words = [word.replace("{workspace}", workspace) for word in flags]
    invocation = read_invocation([command, *words], world, root.directory)
    if invocation.subcommand != command:
        raise TfwrapError(f"TF_CLI_ARGS turns `{command}` into a request for help or for the version; unset it")
    return invocation


def _units_needed(session: Session, root: Root) -> list[Unit]:
    """Terragrunt writes in the folder of each unit whose outputs it reads, so each must be a copy."""
    first = session.unit(root)
    if first is None or not first.runs_something:
        return []
    units = [first]
    seen = {root.directory}
    for unit in units:
        folders = list(filter(None, unit.dependencies))
        if None in unit.dependencies:
            folders = _every_root(session, first)
        for folder in folders:
            if folder not in seen:
                seen.add(folder)
                units += filter(None, [find_unit(session.world, folder)])
    return units


def _every_root(session: Session, unit: Unit) -> list[str]:
    nearby = [os.path.dirname(path) for path in (unit.directory, *unit.included_paths)]
    top = repository_top(unit.directory) or os.path.commonpath(nearby)
    return [root.directory for root in roots_under(session, [top], None)]


def _paths_to_copy(root: Root, config: Configuration, units: Sequence[Unit]) -> list[str]:
    """The modules, and what they name with `../`: a data source may write there."""
    paths = [root.directory]
    for unit in units:
        paths += filter(None, [unit.directory, unit.local_source])
    folders = [folder for folder in config.folders if not is_fetched(folder.path)]
    paths += [folder.path for folder in folders]
    for folder in folders:
        for file in folder.files:
            for named in _PATH_UPWARDS.findall(file.source):
                paths.append(os.path.realpath(os.path.join(folder.path, os.fsdecode(named))))
    return list(dict.fromkeys(paths))


def is_fetched(path: str) -> bool:
    """Whether a path is in what `init` or Terragrunt downloaded."""
    return not {".terraform", ".terragrunt-cache"}.isdisjoint(path.split(os.sep))


def _stray_state(root: Root, storage: Block | None) -> list[str]:
    """Beside a remote backend, a first `init` would offer to move these there, and would lock the state to do so."""
    if storage is None or storage.name == "local":
        return []
    return [os.path.join(root.directory, name) for name in ("terraform.tfstate", "terraform.tfstate.d")]


def recorded_backend_settings(world: World, data: str, storage: Block | None) -> dict[str, Any]:
    """The record itself cannot be reused: another release may not decode it, or may try to migrate the state."""
    try:
        record = read_json(world, os.path.join(data, "terraform.tfstate"))
    except (OSError, ValueError, RecursionError):
        return {}
    match record:
        case {"backend": {"type": type_, "config": dict(recorded)}} if storage and storage.name == type_:
            added = {}
            for name, value in _without_nulls(recorded).items():
                if name not in storage.written or _overrides(value, storage.literal(name)):
                    added[name] = value
            return added
    return {}


def _overrides(recorded: Any, written: object) -> bool:
    return isinstance(written, str) and isinstance(recorded, str) and recorded != written


def _without_nulls(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    if isinstance(value, dict):
        return {name: _without_nulls(member) for name, member in value.items() if member not in (None, [])}
    return value


def _given_secrets(
    world: World, config: Configuration, invocations: Sequence[Invocation], recorded: Mapping[str, Any]
) -> Iterator[str]:
    for name, value in world.environ.items():
        if _SECRET_NAME.search(name):
            yield value
    for name, value in recorded.items():
        if _SECRET_NAME.search(name):
            yield from _strings_in(value)
    for invocation in invocations:
        for setting in invocation.values("backend-config"):
            name, _, value = setting.partition("=")
            if _SECRET_NAME.search(name):
                yield value
        yield from _sensitive_variables(config, Inputs(world, invocation.directory, invocation))


def _sensitive_variables(config: Configuration, inputs: Inputs) -> Iterator[str]:
    evaluator = Evaluator(config, inputs)
    for folder in config.folders:
        for block in folder.of("variable"):
            if not block.literal("sensitive") and not block.literal("ephemeral"):
                continue
            for structured in (False, True):
                yield from _strings_in(list(inputs.given(block.name, structured=structured)))
            if "default" in block.arguments:
                yield from _strings_in(evaluator.value(block.arguments["default"].expression, evaluator.root))


def _strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _strings_in(item)
