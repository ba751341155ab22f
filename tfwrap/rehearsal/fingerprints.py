"""A digest of the code that sets a value, which two versions share if they work the value out in the same way.

It follows locals, variables, outputs, data sources and the module's own files. Comments, layout and the names of
locals and variables do not count. It stops at a managed resource, whose own arguments are compared in their turn.
"""

import hashlib
import os
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from itertools import takewhile
from typing import Any, Protocol

from tfwrap.base.world import World
from tfwrap.language import declared_types
from tfwrap.language.blocks import Argument, Block
from tfwrap.language.evaluate import Evaluator, Scope
from tfwrap.language.syntax import (
    Attribute,
    Conditional,
    For,
    FunctionCall,
    Index,
    Literal,
    Names,
    Node,
    Object,
    Opaque,
    Operation,
    Reference,
    Splat,
    Symbol,
    Template,
    is_call,
    walk,
)
from tfwrap.language.tree import Configuration
from tfwrap.language.values import UNKNOWN
from tfwrap.objects.address import Address, Step
from tfwrap.rehearsal.listings import FOLDER_PREFIX
from tfwrap.rehearsal.module_files import contents_matching
from tfwrap.rehearsal.plans import Path
from tfwrap.rehearsal.variant_code import module_address

_META = ("count", "for_each", "depends_on", "provider", "lifecycle")
_FOLDERS = (("path", "module"), ("path", "root"), ("path", "cwd"))
_COPY = re.compile(rf"{FOLDER_PREFIX}[^/]*/[\w-]+")  # Terragrunt may write a copy's own path into the code
_NAMED_IN_TEXT = re.compile(r"\b(?:var|local|module|data)(?:\.[\w-]+)+")


def _digest(*parts: object) -> str:
    return hashlib.sha256(_COPY.sub("", ascii(parts)).encode()).hexdigest()


_NULL = _digest("value", None)
_NO_MEMBER = _digest("no such member")


class ReadCode(Protocol):
    """One side of a rehearsal, or one version of a module."""

    @property
    def world(self) -> World: ...

    @property
    def configuration(self) -> Configuration: ...

    @property
    def evaluator(self) -> Evaluator: ...


class Fingerprints:
    """Its methods may raise RecursionError, as locals can refer to each other in a chain of any length."""

    def __init__(
        self, code: ReadCode, variables: Mapping[str, Any], renamed: Callable[[Address], Address] | None = None
    ) -> None:
        """`variables` are the root's values. `renamed` gives a resource the address that the other version has."""
        self._code = code
        self._variables = variables
        self._renamed = renamed
        self._known: dict[tuple[Scope, Names], str] = {}

    def of_path(self, block: Block, scope: Scope, path: Path) -> str:
        """Return the digest of what sets one part of a block. That of an empty path covers the whole block."""
        if not path:
            names = sorted(name for name in block.written if block.parent or name not in _META)
            parts = [(name, self.of_path(block, scope, (name,))) for name in names]
            return _digest([part for part in parts if part[1] != _NULL])
        name, rest = str(path[0]), path[1:]
        if name in block.arguments:
            members = tuple(map(str, takewhile(lambda step: isinstance(step, str), rest)))
            return self._of_argument(block.arguments[name], scope, members)
        inner = rest[1:] if rest and isinstance(rest[0], int) else rest
        nested = [self._of_nested(each, scope, inner) for each in block.blocks if each.generated_type == name]
        return _digest(nested) if nested else _NULL

    def _of_nested(self, block: Block, scope: Scope, path: Path) -> str:
        if block.type != "dynamic":
            return self.of_path(block, scope, path)
        contents = [self.of_path(content, scope, path) for content in block.children("content")]
        return _digest(self.of_path(block, scope, ("for_each",)), contents)

    def _of_argument(self, argument: Argument, scope: Scope, members: Names = ()) -> str:
        return self._of_node(argument.expression, argument.block, scope, members)

    def _of_node(self, node: Node, block: Block, scope: Scope, members: Names = ()) -> str:
        """Return the digest of an expression in a block, or of the member of its value that `members` leads to."""
        if isinstance(node, Reference):
            node, members = node.with_names(node.names + members), ()
        value = self._plain_value(node, scope)
        if not members and (value is None or isinstance(value, str | int | float)):
            return _digest("value", value)
        match node:
            case Reference(names=("each", "value", *rest)) if block.top.repetition:
                return _digest("each", self._of_argument(block.top.repetition, scope), rest)
            case Reference():
                return self._of_reference(node.names, scope)
            case Attribute():
                return self._of_node(node.source, block, scope, (node.name, *members))
            case Index(source=Reference(names=("module", _))) | Splat(source=Reference(names=("module", _))):
                output = (*node.names, *members) if isinstance(node, Splat) else members
                keys = [self._of_node(key, block, scope) for key in node.parts[1:]]
                return _digest(node.kind, self._of_node(node.parts[0], block, scope, output), keys)
            case Index(key=Literal(value=str(key))):
                return self._of_node(node.source, block, scope, (key, *members))
            case Conditional() if isinstance(holds := self._plain_value(node.condition, scope), bool):
                return self._of_node(node.branch(holds), block, scope, members)
            case Object() if members and len(written := node.named_members()) == len(node.keys):
                member = written.get(members[0])
                return self._of_node(member, block, scope, members[1:]) if member else _NO_MEMBER
            case FunctionCall(name="merge") if members:
                merged = [self._of_node(each, block, scope, members) for each in node.arguments]
                found = [each for each in merged if each != _NO_MEMBER] or [_NO_MEMBER]
                return found[0] if len(found) == 1 else _digest("merge", found)
        return _digest(self._of_structure(node, block, scope), members)

    def _plain_value(self, node: Node, scope: Scope) -> object:
        if any(isinstance(part, Symbol) for part in walk(node)):
            return UNKNOWN
        return self._code.evaluator.value(node, scope)

    def _of_structure(self, node: Node, block: Block, scope: Scope) -> str:
        if isinstance(node, Template):
            return self._of_template(node, block, scope)
        parts = [self._of_node(part, block, scope) for part in node.parts]
        own: object = None
        match node:
            case Object():
                return _digest(node.kind, sorted(zip(parts[::2], parts[1::2], strict=True)))
            case FunctionCall():
                own = node.name, self._of_named_file(node, scope)
            case Operation():
                own = node.operator
            case Symbol():
                own = node.name
            case Splat():
                own = node.names
            case For():
                own = node.key_name, node.value_name, node.groups
            case Opaque():
                text = _text(block, node.at, node.end)
                mentioned = [tuple(names.split(".")) for names in _NAMED_IN_TEXT.findall(text)]
                own = text.split(), [self._of_reference(names, scope) for names in mentioned]
        return _digest(node.kind, own, parts)

    def _of_template(self, node: Template, block: Block, scope: Scope) -> str:
        parts = list(node.parts)
        first = parts[0] if parts else None
        if node.plain and isinstance(first, Reference) and first.names in _FOLDERS:
            pieces = [self._plain_value(part, scope) for part in parts[1:]]
            pattern = [piece if isinstance(piece, str) else None for piece in pieces]
            files = contents_matching(self._code.world, self._folder(first.names, scope), pattern)
            return _digest(first.names, files, [self._of_node(part, block, scope) for part in parts[1:]])
        text = "" if node.plain else _template_text(node, block)
        return _digest(node.kind, text, [self._of_node(part, block, scope) for part in parts])

    def _of_named_file(self, call: FunctionCall, scope: Scope) -> object:
        """Return what is in a file that a function such as `templatefile` is given by a plain path."""
        reads_a_file = call.name.startswith("file") or is_call(call, "templatefile")
        path = self._plain_value(call.arguments[0], scope) if reads_a_file and call.arguments else None
        if not isinstance(path, str) or os.path.isabs(path):
            return None
        return contents_matching(self._code.world, self._code.configuration.root.folder.path, ["/", path])

    def _folder(self, names: Names, scope: Scope) -> str:
        return scope.folder.path if names == ("path", "module") else self._code.configuration.root.folder.path

    def _of_reference(self, names: Names, scope: Scope) -> str:
        if (scope, names) not in self._known:
            self._known[scope, names] = "a cycle"
            try:
                self._known[scope, names] = self._work_out(names, scope)
            except RecursionError:
                del self._known[scope, names]
                raise
        return self._known[scope, names]

    def _work_out(self, names: Names, scope: Scope) -> str:
        if names in _FOLDERS:
            return _digest(names, contents_matching(self._code.world, self._folder(names, scope), []))
        if names[0] == "local" and names[1:] and names[1] in scope.folder.locals:
            return self._of_argument(scope.folder.locals[names[1]], scope, names[2:])
        block, rest = scope.folder.target(names)
        if block is None:
            # What a file that cannot be read declares is not known, so all of the module's code counts.
            return _digest(names, [file.source for file in scope.folder.files if scope.folder.problems])
        if block.type == "variable":
            return self._of_variable(block, scope, rest)
        if block.type == "module":
            return self._of_outputs(scope.child(block.name), block, rest)
        if block.type != "resource":
            return _digest(block.type, block.labels[0], self.of_path(block, scope, ()), rest)
        address = (*module_address(scope), Step("resource", ".".join(block.labels)))
        return _digest(self._renamed(address) if self._renamed else address, rest)

    def _of_variable(self, declared: Block, scope: Scope, members: Names) -> str:
        if scope.call is None or scope.parent is None:
            source = _digest("given", self._variables.get(declared.name, declared.name), members)
        elif given := scope.call.block.inputs.get(declared.name):
            source = self._of_argument(given, scope.parent, members)
            if declared.literal("nullable") in (False, "false"):
                source = _digest(source, self.of_path(declared, scope, ("default",)))
        else:
            source = self.of_path(declared, scope, ("default", *members))
        conversions = [self._of_node(each, declared, scope) for each in _conversions(declared, members)]
        return _digest(source, conversions) if conversions else source

    def _of_outputs(self, child: Scope | None, call: Block, names: Names) -> str:
        if child is None or child.folder.problems:
            files = [file.source for file in child.folder.files] if child else []
            return _digest([argument.text for argument in call.arguments.values()], files, names)
        if names and (output := child.folder.named("output", names[0])):
            return self.of_path(output, child, ("value", *names[1:]))
        outputs = {each.name: self.of_path(each, child, ("value",)) for each in child.folder.of("output")}
        return _digest(sorted(outputs.items()), names)


def _conversions(declared: Block, members: Names) -> Iterator[Node]:
    """Yield the parts of a variable's type that can change a member: its default, and objects, which drop keys."""
    type_ = declared.expression("type")
    for name in members:
        found = [each for each in declared_types.attributes(type_) if each.name == name] if type_ else []
        if not found:
            break
        type_ = found[0].type
        if found[0].default:
            yield found[0].default
    if type_ and any(is_call(part, "object") for part in walk(type_)):
        yield type_


def _text(block: Block, start: int, end: int) -> str:
    return block.file.source[start:end].decode(errors="replace").replace("\r\n", "\n")


def _template_text(node: Template, block: Block) -> str:
    """Return a template's own text, with a hole for each expression, and without a heredoc's marker and margin."""
    pieces = []
    at = node.at
    for part in sorted(_expressions_in(node, block), key=lambda each: each.at):
        pieces.append(_text(block, at, part.at))
        at = part.end
    text = re.sub(r"[ \t]*\0[ \t]*", "\0", "\0".join([*pieces, _text(block, at, node.end)]))
    if not text.startswith("<<"):
        return text
    opening, *lines, _ = text.rstrip().split("\n")
    body = "\n".join(lines)
    return textwrap.dedent(body) if opening.startswith("<<-") else body


def _expressions_in(template: Node, block: Block) -> Iterator[Node]:
    """Yield the expressions of a template, also those within `%{ if }` and `%{ for }`."""
    for part in template.parts:
        if _text(block, part.at, part.end).lstrip().startswith("%{"):
            yield from _expressions_in(part, block)
        else:
            yield part
