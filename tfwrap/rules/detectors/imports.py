"""Import blocks: their ids, their targets and the providers that are inferred for them."""

from collections.abc import Iterator

from tfwrap.language.blocks import Block, Place
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import walk
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit


def in_json(context: Context) -> Iterator[Hit]:
    for block in _imports(context):
        if block.file.is_json:
            yield Hit(block.arguments["to"].place, block)


def same_id_twice(context: Context) -> Iterator[Hit]:
    seen: dict[tuple[str, object], Block] = {}
    for block in _imports(context):
        names, id_ = block.names("to"), block.literal("id")
        if len(names) > 1 and id_ is not None and (first := seen.setdefault((names[-2], id_), block)) is not block:
            yield Hit(block.place, block, related=((first.place, "this import has the same id"),))


def id_in_module_scope(context: Context) -> Iterator[Hit]:
    for block in _imports(context):
        module, _ = context.config.root.descend(block.names("to"))
        if module is None or not module.callers or "id" not in block.arguments:
            continue
        for node in walk(block.arguments["id"].expression):
            names = node.value if node.kind == "reference" else ()
            if _declares(context.config.root.folder, names) and not _declares(module.folder, names):
                yield Hit(Place(block.file, node.at), block, "warning" if block.repetition else "error")


def guessed_provider(context: Context) -> Iterator[Hit]:
    for block in _imports(context):
        module, names = context.config.root.descend(block.names("to"))
        if "provider" not in block.arguments and module and (resource := module.folder.target(names)[0]):
            yield from _wrong_guess(context, block, module.folder, resource.names("provider"))


def ignored_provider(context: Context) -> Iterator[Hit]:
    for block in _imports(context):
        if chosen := block.names("provider"):
            yield from _wrong_guess(context, block, context.config.root.folder, chosen)


def _wrong_guess(context: Context, block: Block, folder: Folder, chosen: tuple[str, ...]) -> Iterator[Hit]:
    names = block.names("to")
    guess = names[-2].partition("_")[0] if len(names) > 1 else "terraform"
    if guess == "terraform" or guess in _sources(context.config.root.folder):
        return
    source = _sources(folder).get(chosen[0] if chosen else guess, "").lower()
    # With hashicorp/google-beta the guess is wrong too, but it exists, so init only fetches one provider more.
    if "/" in source and f"hashicorp/{guess}" not in source:
        yield Hit(block.place, block, detail=f"the resource belongs to {source}, but hashicorp/{guess} is required too")


def _sources(folder: Folder) -> dict[str, str]:
    """By local name. It is empty where an entry gives no source."""
    found = {}
    for settings in folder.of("terraform"):
        for required in settings.children("required_providers"):
            for name, entry in required.arguments.items():
                written = [part.value for part in entry.expression.parts]
                found[name] = str(dict(zip(written[::2], written[1::2], strict=False)).get("source", ""))
    return found


def _imports(context: Context) -> list[Block]:
    folder = context.config.root.folder
    return [] if folder.problems else [block for block in folder.of("import") if "to" in block.arguments]


def _declares(folder: Folder, names: tuple[str, ...]) -> bool:
    if len(names) > 1 and names[0] == "local":
        return names[1] in folder.locals
    return folder.target(names)[0] is not None
