"""Import blocks that were left behind when their module was retired."""

from collections.abc import Iterator

from tfwrap.language.blocks import Block
from tfwrap.language.syntax import Names
from tfwrap.language.tree import Module
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit, argument_hit


def spent_import(context: Context) -> Iterator[Hit]:
    """Find imports into a module that is gone. A `moved` or `removed` block shows that its name is no typo."""
    root = context.config.root
    if root.folder.problems:
        return
    for block in root.folder.of("import"):
        # With for_each, the block may have no instances, and is then not looked at.
        retirement = None if block.repetition else _retirement(root, block.names("to"))
        if retirement:
            related = ((retirement.place, f"this `{retirement.type}` block retired it"),)
            yield argument_hit(block.arguments["to"])._replace(related=related)


def _retirement(module: Module, names: Names) -> Block | None:
    while names[:1] == ("module",) and len(names) > 2:
        _, name, *rest = names
        if name not in module.calls:
            candidates = (*module.folder.of("moved"), *module.folder.of("removed"))
            return next((block for block in candidates if _covers(block.names("from"), names)), None)
        inner = module.calls[name].module
        if inner is None or inner.folder.problems:
            return None
        module, names = inner, tuple(rest)
    return None


def _covers(retired: Names, names: Names) -> bool:
    return len(retired) > 1 and names[: len(retired)] == retired
