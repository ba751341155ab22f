"""Reading how one root is run from the user's files, and which of its values are secret."""

import json
import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from tfwrap.base.secrets import is_secret_name
from tfwrap.facts.backends.record import read_backend_record
from tfwrap.facts.inputs import Inputs
from tfwrap.facts.rehearsal_settings import read_rehearsal_settings
from tfwrap.facts.terragrunt_stack import is_stack
from tfwrap.language.evaluate import Evaluator
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import Object, Reference
from tfwrap.language.tree import Configuration
from tfwrap.objects.providers import required_providers
from tfwrap.project.session import Root, Session
from tfwrap.rehearsal.data_folder import users_data_folder, users_workspace
from tfwrap.rehearsal.failures import Secrets
from tfwrap.rehearsal.run_settings import RootKind, RunSettings


def run_settings(session: Session, root: Root, plan_flags: Sequence[str] = ()) -> RunSettings:
    world = session.world
    written = read_rehearsal_settings(world, root.directory)
    config = session.configuration(root)
    unit = session.unit(root)
    kind = RootKind.UNIT if unit else RootKind.PLAIN
    given = unit and unit.given_backend
    settings = RunSettings(
        world=world,
        directory=root.directory,
        kind=RootKind.STACK if is_stack(world, root.directory) else kind,
        init_flags=written.init,
        plan_flags=(*written.plan, *plan_flags),
        workspaces=written.workspaces,
        seconds=written.timeout,
        storage=config.root.folder.storage,
        runs_remotely=Evaluator(config, None).runs_remotely or bool(given and given.type == "remote"),
        secrets=Secrets(),
        stand_ins={} if unit else _alias_blocks(config.root.folder),
    )
    for workspace in known_workspaces(settings):
        settings.init(workspace)  # which refuses flags that it cannot read
        settings.secrets.sources.append(partial(_given_secrets, settings, config, workspace))
    return settings


def _alias_blocks(folder: Folder) -> dict[str, bytes]:
    """Return a file with the provider blocks that a module expects from its caller, and cannot be validated without."""
    blocks = []
    for entry in required_providers(folder).values() if folder.mentions(b"configuration_aliases") else ():
        listed = (
            entry.expression.named_members().get("configuration_aliases")
            if isinstance(entry.expression, Object)
            else None
        )
        for node in listed.parts if listed else ():
            names = node.names if isinstance(node, Reference) else str(getattr(node, "value", "")).split(".")
            configured = [block.literal("alias") for block in folder.of("provider") if block.name == names[0]]
            if len(names) == 2 and names[1] not in configured:
                blocks.append(f"provider {json.dumps(names[0])} {{\n  alias = {json.dumps(names[1])}\n}}\n")
    return {os.path.join(folder.path, "tfwrap_aliases.tf"): "".join(blocks).encode()} if blocks else {}


def known_workspaces(settings: RunSettings) -> Sequence[str]:
    """Return the workspaces that are known before the backend has been asked."""
    return settings.workspaces or [users_workspace(settings.world, settings.directory)]


def _given_secrets(settings: RunSettings, config: Configuration, workspace: str) -> Iterator[str]:
    world = settings.world
    record = read_backend_record(world, users_data_folder(world, settings.directory))
    named: list[tuple[str, Any]] = [*world.environ.items(), *(record.config.items() if record else ())]
    for invocation in (settings.init(workspace), settings.plan(workspace)):
        for setting in invocation.values("backend-config"):
            name, _, value = setting.partition("=")
            named.append((name, value))
        yield from _sensitive_variables(config, Inputs(world, invocation.directory, invocation))
    yield from _strings_in([value for name, value in named if is_secret_name(name)])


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
