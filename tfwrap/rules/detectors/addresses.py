"""Addresses that are written in `import` and `moved` blocks."""

from tfwrap.language.syntax import Names
from tfwrap.language.tree import Module


def missing_call(module: Module, address: Names) -> str | None:
    """The first module call on the way to a resource that is not declared. A module's own address has none."""
    call_names = []
    while address[:1] == ("module",) and len(address) > 1:
        _, name, *rest = address
        call_names.append(name)
        address = tuple(rest)
    if not address:
        return None
    for name in call_names:
        if module.folder.problems:
            return None
        if name not in module.calls:
            return name
        child = module.calls[name].module
        if child is None:
            return None
        module = child
    return None
