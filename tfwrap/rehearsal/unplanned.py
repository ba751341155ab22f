"""What a new version of the code changes that no plan shows."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Scope
from tfwrap.objects.address import Address, Step, spell
from tfwrap.objects.provider_lock import ProviderLock
from tfwrap.rehearsal.fingerprints import Fingerprints
from tfwrap.rehearsal.variant_code import VariantCode, module_address

_KINDS_OF_BLOCK = ("resource", "data", "ephemeral", "action", "provider")
# The types whose purpose is to run a command, and the nested blocks with which the kubernetes and helm providers do.
_PROGRAM_TYPES = ("external", "local_command", "shell_script", "shell_sensitive_script", "toolbox_external")
_PROGRAM_BLOCKS = ("exec", "postrender")
_PROGRAM_ATTRIBUTE = re.compile(rb"\b(?:exec|postrender)\s*=")
_ANY_SIGN = re.compile("|".join(["prevent_destroy", "provisioner", *_PROGRAM_TYPES, r"\bexec\b", "postrender"]))


class UnplannedKind(StrEnum):
    LOST_PREVENT_DESTROY = "lost prevent_destroy"
    NEW_PROVISIONER = "new provisioner"
    CHANGED_PROVISIONER = "changed provisioner"
    LOST_PROVISIONER = "lost provisioner"
    NEW_PROGRAM = "new program"
    CHANGED_PROGRAM = "changed program"
    NEW_PROVIDER = "new provider"


class Unplanned(NamedTuple):
    kind: UnplannedKind
    address: str  # of a block in the candidate, without keys; for a new provider, its source
    path: str = ""  # from the folder in which the binary ran
    line: int = 0


class _Declared(NamedTuple):
    block: Block
    scope: Scope
    prints: Fingerprints

    def digests(self, blocks: list[Block]) -> list[str]:
        try:
            return [f"{each.labels[:1]} {self.prints.of_path(each, self.scope, ())}" for each in blocks]
        except RecursionError:
            return [repr([argument.text for argument in each.all_arguments()]) for each in blocks]


def may_have_unplanned(code: str) -> bool:
    """False if the text of a configuration shows that it need not be read for `unplanned_in_code`."""
    return _ANY_SIGN.search(code) is not None


def new_providers(old: ProviderLock, new: ProviderLock) -> list[Unplanned]:
    """Return the providers that only the candidate installs."""
    sources = {source.short for source in new.entries} - {source.short for source in old.entries}
    return [Unplanned(UnplannedKind.NEW_PROVIDER, str(source)) for source in sorted(sources)]


def unplanned_in_code(before: VariantCode, after: VariantCode) -> list[Unplanned]:
    """Compare each block of the candidate with its old self, which `moved` blocks may have renamed."""
    olds = dict(_declared(before, Fingerprints(before, {}, after.new_block_address)))
    olds |= {after.new_block_address(address): old for address, old in olds.items() if address[-1].kind == "resource"}
    found = []
    for address, new in _declared(after, Fingerprints(after, {})):
        for kind, block in _changes(olds.get(address), new):
            found.append(Unplanned(kind, spell(address), after.shown(block.place), block.place.line))
    return sorted(found, key=lambda each: (list(UnplannedKind).index(each.kind), each.address))


def _declared(code: VariantCode, prints: Fingerprints) -> Iterator[tuple[Address, _Declared]]:
    for module in code.configuration.readable:
        for scope in code.evaluator.scopes[module]:
            calls = module_address(scope)
            for block in (block for kind in _KINDS_OF_BLOCK for block in module.folder.of(kind)):
                alias = block.literal("alias") if block.type == "provider" else None
                name = ".".join([*block.labels, *([str(alias)] if alias else [])])
                yield (*calls, Step(block.type, name)), _Declared(block, scope, prints)


def _changes(old: _Declared | None, new: _Declared) -> Iterator[tuple[UnplannedKind, Block]]:
    if old and _protection(old.block) > _protection(new.block):
        yield UnplannedKind.LOST_PREVENT_DESTROY, new.block
    yield from _provisioner_changes(old, new)
    programs = _programs(new.block)
    old_programs = _programs(old.block) if old else []
    if len(programs) > len(old_programs):
        yield UnplannedKind.NEW_PROGRAM, programs[-1]
    elif old and not set(new.digests(programs)) <= set(old.digests(old_programs)):
        yield UnplannedKind.CHANGED_PROGRAM, programs[0]


def _protection(block: Block) -> int:
    """Return 2 if `prevent_destroy` is on, 0 if it is off, and 1 if an expression decides."""
    argument = block.lifecycle_setting("prevent_destroy")
    if argument is None or argument.block.literal(argument.name) in (False, "false"):
        return 0
    return 2 if argument.block.is_true(argument.name) else 1


def _provisioner_changes(old: _Declared | None, new: _Declared) -> Iterator[tuple[UnplannedKind, Block]]:
    provisioners = new.block.children("provisioner")
    old_provisioners = old.block.children("provisioner") if old else []
    if not provisioners and not old_provisioners:
        return
    before = old.digests(old_provisioners) if old else []
    after = new.digests(provisioners)
    unmatched = [block for block, digest in zip(provisioners, after, strict=True) if digest not in before]
    first = next(iter(unmatched or provisioners), new.block)
    if len(after) > len(before):
        yield UnplannedKind.NEW_PROVISIONER, first
    elif len(after) < len(before) and not unmatched:
        yield UnplannedKind.LOST_PROVISIONER, new.block
    elif old and (after != before or _connections(old) != _connections(new)):
        yield UnplannedKind.CHANGED_PROVISIONER, first


def _connections(declared: _Declared) -> list[str]:
    return declared.digests(declared.block.children("connection"))


def _programs(block: Block) -> list[Block]:
    type_ = block.labels[0] if block.labels else ""
    if block.type != "provider" and type_ in _PROGRAM_TYPES:
        return [block]
    if block.type != "provider" and type_ != "helm_release":
        return []
    return [inner for inner in block.walk() if inner.generated_type in _PROGRAM_BLOCKS or _sets_program(inner)]


def _sets_program(block: Block) -> bool:
    """True where one is given as a nested attribute, as version 3 of the helm provider takes it."""
    arguments = block.arguments.values()
    return any(_PROGRAM_ATTRIBUTE.search(each.block.file.source, each.start, each.end) for each in arguments)
