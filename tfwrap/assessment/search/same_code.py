"""Whether the code that made one version of a module differ is still there in another."""

from collections.abc import Hashable, Sequence

from tfwrap.language.blocks import Block
from tfwrap.objects.address import Dialect, parse
from tfwrap.rehearsal.differences import Difference
from tfwrap.rehearsal.fingerprints import Fingerprints
from tfwrap.rehearsal.plans import without_instance_keys
from tfwrap.versions.module_code import ModuleCode
from tfwrap.versions.subjects import UNIT_SOURCE, ModuleSubject


def whole_code(code: ModuleCode) -> Hashable:
    return tuple(file.source for folder in code.folders for file in folder.files)


def code_behind(module: ModuleSubject, code: ModuleCode, differences: Sequence[Difference]) -> list[Hashable]:
    """Return a digest of the code that gives each resource its instances, and the values that differ.

    It is None for an object that this code does not hold itself.
    """
    defaults = {name: block.text_of("default") for name, block in code.variables.items()} if not module.call else {}
    fingerprints = Fingerprints(code, defaults)
    distinct = {(without_instance_keys(each.address), each.attributes): each for each in differences}.values()
    try:
        return [_digest(module, code, fingerprints, difference) for difference in distinct]
    except RecursionError:
        return [None for _ in distinct]


def _digest(module: ModuleSubject, code: ModuleCode, fingerprints: Fingerprints, difference: Difference) -> Hashable:
    steps = parse(difference.address, Dialect()) or ()
    own_calls = [] if module.key == UNIT_SOURCE else module.key.split(".")
    calls = [step.name for step in steps if step.kind == "module"]
    if not steps or steps[-1].kind != "resource" or calls[: len(own_calls)] != own_calls:
        return None
    scope = code.scope
    repetitions = []
    for name in calls[len(own_calls) :]:
        child = scope.child(name)
        if child is None or child.call is None:
            return None
        repetitions += [fingerprints.of_path(child.call.block, scope, (key,)) for key in ("count", "for_each")]
        scope = child
    type_, _, name = steps[-1].name.partition(".")
    moved = tuple(_addresses(block) for block in scope.folder.of("moved") if type_ in block.names("to"))
    block = scope.folder.named("resource", type_, name)
    if block is None:
        return moved
    paths = [("count",), ("for_each",), ("lifecycle",), *((attribute,) for attribute in difference.attributes)]
    return moved, *repetitions, *(fingerprints.of_path(block, scope, path) for path in paths)


def _addresses(moved: Block) -> Hashable:
    return moved.text_of("from"), moved.text_of("to")


def explains(module: ModuleSubject, old: ModuleCode, new: ModuleCode, differences: Sequence[Difference]) -> bool:
    """True if the new version has changed the code behind one of these differences."""
    pairs = zip(code_behind(module, old, differences), code_behind(module, new, differences), strict=True)
    return any(after is not None and before != after for before, after in pairs)
