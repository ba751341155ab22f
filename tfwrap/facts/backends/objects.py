"""Settings that are written as an object: the `config` of `terraform_remote_state` and of Terragrunt."""

from collections.abc import Iterator
from typing import NamedTuple

from tfwrap.facts.backends.settings import BackendSettings, BackendUse, Container
from tfwrap.language.blocks import Argument, Block
from tfwrap.language.bodies import is_written_in_place, member_spans
from tfwrap.language.evaluate import Evaluator, Scope
from tfwrap.language.syntax import Conditional, Names, Node, Object, Reference, is_call

_MAX_STEPS = 500  # through locals, variables and calls, for one `config`


class ConfigPart(NamedTuple):
    """An expression, or the member of it that `names` lead to."""

    node: Node
    block: Block  # where it stands
    scope: Scope
    names: Names = ()


def remote_states(evaluator: Evaluator) -> Iterator[BackendUse]:
    for module in evaluator.config.readable:
        for block in module.folder.of("data"):
            if block.labels[:1] == ("terraform_remote_state",) and "backend" in block.arguments:
                for scope in evaluator.scopes[module]:
                    if use := _remote_state(evaluator, block, scope):
                        yield use


def _remote_state(evaluator: Evaluator, block: Block, scope: Scope) -> BackendUse | None:
    backend = evaluator.value(block.arguments["backend"].expression, scope)
    if not isinstance(backend, str):
        return None
    use = read_config(evaluator, Container.REMOTE_STATE, backend, block, scope)
    return use._replace(reader=(block, scope))


def _part_in(argument: Argument, scope: Scope, names: Names = ()) -> ConfigPart:
    return ConfigPart(argument.expression, argument.block, scope, names)


def read_config(evaluator: Evaluator, container: Container, backend: str, owner: Block, scope: Scope) -> BackendUse:
    """Each object that the owner's `config` is made of. The first part has no settings, and stands for the owner."""
    head = Block(owner.file, ("backend", (backend,), owner.start, owner.end, {}, []), owner)
    parts = [BackendSettings(container, head, scope)]
    complete = True
    config = owner.arguments.get("config")
    pending = [_part_in(config, scope)] if config else []
    for _ in range(_MAX_STEPS):
        if not pending:
            break
        here = pending.pop()
        if isinstance(here.node, Object) and not here.names and is_written_in_place(here.node, here.block.file):
            spans = member_spans(here.node, here.block.file.source)
            body = Block(here.block.file, ("backend", (backend,), *here.node.span, spans, []), owner)
            parts.append(BackendSettings(container, body, here.scope))
            complete &= len(spans) == len(here.node.keys)
        elif further := _leads_to(evaluator, here):
            pending += reversed(further)
        else:
            complete = False
    return BackendUse(tuple(parts), complete and not pending)


def _leads_to(evaluator: Evaluator, here: ConfigPart) -> list[ConfigPart]:
    node = here.node
    if isinstance(node, Reference):
        names = node.names + here.names
        definition = evaluator.definition(names, here.scope)
        if definition and not _may_drop_members(names, here.scope):
            return [_part_in(*definition)]
    elif isinstance(node, Object) and here.names:
        name, *rest = here.names
        if member := node.named_members().get(name):
            return [here._replace(node=member, names=tuple(rest))]
    elif isinstance(node, Conditional):
        taken = evaluator.value(node.condition, here.scope)
        if isinstance(taken, bool):
            return [here._replace(node=node.branch(taken))]
    elif is_call(node, "merge", "tomap") and not here.names:
        return [here._replace(node=argument) for argument in node.parts]
    return []


def _may_drop_members(names: Names, scope: Scope) -> bool:
    """True if this is a variable of an object type, which keeps only the attributes that the type names."""
    declared, _ = scope.folder.target(names)
    return declared is not None and declared.constrains_type and b"object" in declared.arguments["type"].text
