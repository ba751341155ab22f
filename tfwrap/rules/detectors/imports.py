"""Import blocks: their ids, their targets and the providers that are inferred for them."""

from collections.abc import Iterator

from tfwrap.language.blocks import Block
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import Index, Names, Scalar, references
from tfwrap.language.tree import Module
from tfwrap.objects.moves import declaration, endpoint
from tfwrap.objects.providers import required_providers, source_of
from tfwrap.rules import reach
from tfwrap.rules.context import Context, Instances
from tfwrap.rules.detectors.search import into_missing_module
from tfwrap.rules.rule import Hit, Severity, argument_hit, node_hit

_FIRST_TO_VALIDATE_IDS = (1, 11)  # an older OpenTofu evaluates an id only when it imports


def import_in_json(context: Context) -> Iterator[Hit]:
    for block in _imports(context):
        if block.file.is_json:
            yield argument_hit(block.arguments["to"])


def import_same_id_twice(context: Context) -> Iterator[Hit]:
    seen: dict[tuple[str, Scalar], Block] = {}
    for block in _imports(context):
        type_ = _target_type(block)
        id_ = block.literal("id")
        if not type_ or id_ is None:
            continue
        first = seen.setdefault((type_, id_), block)
        if first is not block:
            yield Hit(block.place, block, related=((first.place, "this import has the same id"),))


def import_id_in_module_scope(context: Context) -> Iterator[Hit]:
    root = context.config.root
    for block in _imports(context):
        module, _ = root.descend(block.names("to"))
        if module is None or module is root or "id" not in block.arguments:
            continue
        argument = block.arguments["id"]
        for reference in references(argument.expression):
            if _declares(root.folder, reference.names) and not _declares(module.folder, reference.names):
                hit = node_hit(argument, reference, reach.severity_of(not block.repetition))
                yield hit if _is_pending(context, block, module) else hit._replace(since=_FIRST_TO_VALIDATE_IDS)


def _is_pending(context: Context, block: Block, target: Module) -> bool:
    """Whether the plan is known to carry this import out."""
    from tfwrap.rules.stored import stored

    instances = [context.module_instances(scope) for scope in context.evaluator.scopes[target]]
    return Instances.SOME in instances and stored(context, block, context.evaluator.root).lacks_any is True


def import_target_module_missing(context: Context) -> Iterator[Hit]:
    """Find imports into an undeclared module, bar those that are spent or have no instances."""
    from tfwrap.rules.detectors.spent_imports import spent_import

    spent = {hit.place for hit in spent_import(context)}
    for hit in _into_missing_module(context):
        exists = context.exists(hit.block, context.evaluator.root) if hit.block else None
        if hit.place not in spent and exists is not False:
            yield hit.at_most(reach.severity_of(exists))


def _into_missing_module(context: Context) -> Iterator[Hit]:
    for block in _imports(context):
        yield from into_missing_module(block, context.config.root)


def import_into_missing_module(context: Context) -> Iterator[Hit]:
    """Find ignored imports whose intended resource is about to be created. A spent block does no harm."""
    for hit in _into_missing_module(context):
        # With a key on the resource, a check after planning catches it.
        if hit.block and not isinstance(hit.node, Index):
            certain = _meant_resource_is_created(context, hit.block)
            if certain is not False:
                yield hit.at_most(reach.severity_of(certain))


def _meant_resource_is_created(context: Context, block: Block) -> bool | None:
    from tfwrap.rules.stored import stored

    root = context.evaluator.root
    address = block.names("to")
    answers = set()
    for module in context.config.readable:
        for resource in module.folder.of("resource"):
            if resource.labels[:1] != (_target_type(block),):
                continue
            for scope in context.evaluator.scopes[module]:
                exists = context.exists(resource, scope)
                if exists is not False:
                    has_same_name = True if resource.labels == address[-2:] else None
                    answers.add(reach.all_of([exists, has_same_name, stored(context, resource, scope).lacks_any]))
    if answers <= {False} or context.instances(block, root) is Instances.NONE or stored(context, block, root).has_any:
        return False
    return True if True in answers else None


def destroy_imports_first(context: Context) -> Iterator[Hit]:
    """Find the imports that a destroy would carry out. With an empty state it refreshes, and so imports, nothing."""
    from tfwrap.rules.stored import stored

    root = context.evaluator.root
    for block in _imports(context):
        address = block.names("to")
        exists = context.exists(block, root)
        if exists is False or not declaration(context.config.root, endpoint(block, "to")):
            continue
        state = context.state
        if state is None:
            yield Hit(block.place, block, Severity.WARNING, "the state could not be read, so this may be pending")
        elif state.resources and exists and stored(context, block, root).lacks_any:
            yield Hit(block.place, block, detail=f"{'.'.join(address)} is not in the state")


def import_guesses_provider(context: Context) -> Iterator[Hit]:
    for block in _imports(context):
        module, names = context.config.root.descend(block.names("to"))
        if module is None or "provider" in block.arguments:
            continue
        resource, _ = module.folder.target(names)
        if resource:
            yield from _wrong_guess(context, block, module.folder, resource.names("provider"))


def import_provider_ignored(context: Context) -> Iterator[Hit]:
    for block in _imports(context):
        if chosen := block.names("provider"):
            yield from _wrong_guess(context, block, context.config.root.folder, chosen)


def _wrong_guess(context: Context, block: Block, folder: Folder, chosen: Names) -> Iterator[Hit]:
    guess, _, _ = _target_type(block).partition("_")
    if guess in ("", "terraform") or guess in required_providers(context.config.root.folder):
        return
    local_name, *_ = chosen or (guess,)
    source = source_of(folder, local_name).short
    # With hashicorp/google-beta the guess is wrong too, but it exists, so init only fetches one provider more.
    if local_name in required_providers(folder) and f"hashicorp/{guess}" not in str(source):
        yield Hit(block.place, block, detail=f"the resource belongs to {source}, but hashicorp/{guess} is required too")


def _imports(context: Context) -> list[Block]:
    folder = context.config.root.folder
    if folder.problems:
        return []
    return [block for block in folder.of("import") if "to" in block.arguments]


def _target_type(block: Block) -> str:
    match block.names("to"):
        case (*_, type_, _):
            return type_
    return ""


def _declares(folder: Folder, names: Names) -> bool:
    match names:
        case ("local", name, *_):
            return name in folder.locals
    block, _ = folder.target(names)
    return block is not None
