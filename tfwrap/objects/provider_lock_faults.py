"""What `init` refuses in the provider lock itself, whatever the configuration."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfwrap.base.versions import parse_constraint
from tfwrap.language.blocks import Block, Place
from tfwrap.language.syntax import Literal, Tuple
from tfwrap.objects.provider_constraints import normalized
from tfwrap.objects.provider_lock import ProviderLock
from tfwrap.objects.provider_source import parse_provider_source

_NUMBER = r"(0|[1-9][0-9]*)"
_NORMAL_VERSION = rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(-[\w.-]+)?(\+[\w.-]+)?"


class LockFault(NamedTuple):
    place: Place
    problem: str


def lock_faults(lock: ProviderLock) -> Iterator[LockFault]:
    if lock.file.broken_at is not None:
        yield LockFault(Place(lock.file, lock.file.broken_at), "it has a syntax error, such as a merge conflict")
    seen = set()
    for block in lock.file.blocks:
        if block.type == "module":
            continue  # reserved, and only warned of
        if block.type != "provider" or len(block.labels) != 1:
            yield LockFault(block.place, "it may hold only `provider` blocks, each with one label")
        elif block.name in seen:
            yield LockFault(block.place, f"it has {block.name} twice")
        else:
            yield from _faults_of_entry(block)
        seen.add(block.name)


def _faults_of_entry(block: Block) -> Iterator[LockFault]:
    source = parse_provider_source(block.name)
    if source is None or block.name.count("/") != 2 or block.name != block.name.lower():
        yield LockFault(block.place, f"{block.name} is not written as hostname/namespace/type, in lower case")
    if "version" not in block.arguments:
        yield LockFault(block.place, f"{block.name} has no version")
    for name, argument in block.arguments.items():
        node = argument.expression
        text = str(node.value) if isinstance(node, Literal) else ""
        if name == "version":
            problem = None if re.fullmatch(_NORMAL_VERSION, text) else "the version is not written as X.Y.Z"
        elif name == "constraints":
            problem = _fault_of_constraints(text)
        elif name == "hashes":
            problem = _fault_of_hashes(node) if isinstance(node, Tuple) else None
        else:
            problem = f"an entry has no argument `{name}`"
        if problem:
            yield LockFault(argument.place, problem)


def _fault_of_constraints(text: str) -> str | None:
    if not text or "+" in text:  # build metadata is not kept, so its spelling is not known
        return None
    constraint = parse_constraint(text)
    if constraint is None:
        return "the constraints cannot be read"
    return None if normalized(constraint) == text else f'the constraints must be written "{normalized(constraint)}"'


def _fault_of_hashes(hashes: Tuple) -> str | None:
    if not hashes.items:
        return "`hashes` is empty"
    if any(isinstance(item, Literal) and str(item.value).find(":") < 1 for item in hashes.items):
        return "a hash has no scheme, such as h1:"
    return None
