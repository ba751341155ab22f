"""The trigger key `reads`: the places where an expression reads one attribute of a type of resource."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from tfwrap.language.blocks import Argument, Block, Place
from tfwrap.language.evaluate import Evaluator, Scope
from tfwrap.language.folder import Folder
from tfwrap.language.lexicon import COMMENT, NAME
from tfwrap.language.syntax import (
    Attribute,
    Conditional,
    For,
    FunctionCall,
    Index,
    Literal,
    Names,
    Node,
    Reference,
    Splat,
    Symbol,
    Tuple,
    is_call,
)
from tfwrap.language.tree import Configuration
from tfwrap.rules import prefilter
from tfwrap.rules.rule import Hit, Read, Severity, Table, listed

_VALIDATED = ("resource", "data", "output", "locals", "module")
_NOT_VALIDATED = ("lifecycle", "provisioner", "connection")


class Wanted(NamedTuple):
    """One entry of `reads`, such as `data.aws_region.name`."""

    mode: str
    type: str
    attribute: str


class _Objects(NamedTuple):
    """What an expression stands for, when that is one whole object of a resource or a collection of them."""

    block: Block
    many: bool


class _Found(NamedTuple):
    block: Block  # of the resource that is read
    name: str
    start: int  # of the name
    end: int  # of the steps that follow the name
    is_static: bool  # so the binary checks it against the schema, whether or not it is evaluated


Symbols = Mapping[str, _Objects | None]
Definitions = dict[tuple[Argument, Scope], _Objects | None]


def wanted_by(spec: Table) -> list[Wanted]:
    found = []
    for path in listed(spec["reads"]):
        *mode, type_, attribute = path.split(".")
        found.append(Wanted("data" if mode else "resource", type_, attribute))
    return found


def arguments_to_read(spec: Table, folder: Folder, config: Configuration) -> Iterator[Argument]:
    """Yield the arguments whose text may hold a read. This spares parsing all that use a name as common as `name`."""
    for wanted in wanted_by(spec):
        declaring = [each for each in config.folders if _is_declared(wanted, each)]
        passed = any(_is_passed_whole(wanted, each) for each in declaring if each is folder or folder.of("module"))
        if passed or folder in declaring:
            arguments = prefilter.arguments_with(folder, [wanted.attribute.encode()], called=False)
            yield from (each for each in arguments if passed or _may_read_directly(wanted, each))


@lru_cache(maxsize=256)
def _is_declared(wanted: Wanted, folder: Folder) -> bool:
    return any(block.labels[:1] == (wanted.type,) for block in folder.of(wanted.mode))


@lru_cache(maxsize=256)
def _is_passed_whole(wanted: Wanted, folder: Folder) -> bool:
    """False if the text only ever takes attributes of this type's objects, so that every read of one names the type."""
    whole = rf"{wanted.type}\.[\w-]++(?:\[[^\]]*\]|\.\*|\.\d+)?+(?!\.[a-z])".encode()
    return any(re.search(whole, file.source) for file in folder.files)


def _may_read_directly(wanted: Wanted, argument: Argument) -> bool:
    in_own_block = argument.block.top.labels[:1] == (wanted.type,)
    if in_own_block and (argument.name == "ignore_changes" or b"self" in argument.text):
        return True
    return wanted.type.encode() in argument.text


def read_hits(spec: Table, argument: Argument, scope: Scope, evaluator: Evaluator) -> Iterator[Hit]:
    """Yield a hit for each read in an argument. Its node is the attribute's name and the steps after it."""
    wanted = wanted_by(spec)
    file = argument.block.file
    is_ignored = argument.name == "ignore_changes" and argument.block.type == "lifecycle"
    reader = _Reader(evaluator, argument, scope, {})
    for found in _ignored(argument) if is_ignored else reader.reads(argument.expression, {}):
        if Wanted(found.block.type, found.block.labels[0], found.name) not in wanted:
            continue
        steps = re.sub(COMMENT + rb"|\s", b"", file.source[found.start : found.end], flags=re.S)
        if not re.search(spec.get("reads_as", ""), steps.decode(errors="replace")):
            continue
        # Whether `validate` looks at the steps after the name depends on the release.
        is_sure = found.is_static and "reads_as" not in spec and (is_ignored or _is_validated(argument))
        yield Hit(
            Place(file, found.start),
            argument.block,
            Severity.ERROR if is_sure else Severity.WARNING,
            argument=argument,
            node=Node((found.start, found.end)),
            read=Read(found.block, found.name, is_ignored),
        )


def _is_validated(argument: Argument) -> bool:
    if argument.block.top.type not in _VALIDATED or argument.name == "depends_on":
        return False
    return not any(block.type in _NOT_VALIDATED for block in argument.block.ancestry())


def _ignored(argument: Argument) -> Iterator[_Found]:
    """Yield the entries of `ignore_changes`, which are attributes of the resource around them."""
    resource = argument.block.top
    if not isinstance(argument.expression, Tuple) or not resource.labels:
        return
    for item in argument.expression.items:
        name = re.compile(NAME).search(argument.block.file.source, item.at, item.end)
        is_quoted = isinstance(item, Literal)
        if name:
            yield _Found(resource, name[0].decode(errors="replace"), name.start(), item.end - is_quoted, True)


class _Reader:
    """Follows whole objects through locals, outputs, loops and `each.value`, to where an attribute is taken."""

    def __init__(self, evaluator: Evaluator, argument: Argument, scope: Scope, known: Definitions) -> None:
        self._evaluator = evaluator
        self._top = argument.block.top
        self._source = argument.block.file.source
        self._scope = scope
        self._known = known

    def reads(self, node: Node, symbols: Symbols, end: int | None = None) -> Iterator[_Found]:
        """Yield the reads in an expression. `end` is the end of the traversal that the node starts."""
        end = end or node.end
        if found := self._read_by(node, symbols, end):
            yield found
        inside = self._bound_in(node, symbols) if isinstance(node, For) else symbols
        for position, part in enumerate(node.parts):
            is_stepped_from = position == 0 and isinstance(node, Attribute | Index | Splat)
            yield from self.reads(part, inside if position else symbols, end if is_stepped_from else None)

    def _bound_in(self, loop: For, symbols: Symbols) -> Symbols:
        return {**symbols, loop.key_name: None, loop.value_name: _one_of(self._objects(loop.source, symbols))}

    def _read_by(self, node: Node, symbols: Symbols, end: int) -> _Found | None:
        match node:
            case Reference():
                return self._read_by_reference(node, end)
            case Attribute() if block := self._object(node.source, symbols):
                start = node.end - len(node.name.encode())
                return _Found(
                    block, node.name, start, end, self._names_an_instance(node.source) and self._is_bare(node)
                )
            case Splat() if node.names and (objects := self._objects(node.source, symbols)):
                start = self._name_starts(node.source.end, node.end)[0]
                return _Found(objects.block, node.names[0], start, node.end, False)
            case Index():
                return self._read_by_key(node.source, node.key, symbols)
            case FunctionCall() if node.name == "lookup" and len(node.arguments) > 1:
                return self._read_by_key(node.arguments[0], node.arguments[1], symbols)
        return None

    def _read_by_reference(self, node: Reference, end: int) -> _Found | None:
        objects, rest = self._referred_to(node.names)
        if objects is None or not rest:
            return None
        starts = self._name_starts(node.at, node.end)
        start = starts[-len(rest)] if len(starts) == len(node.names) else node.at
        is_direct = self._scope.folder.target(node.names)[0] is objects.block and not objects.block.repetition
        return _Found(objects.block, rest[0], start, end, is_direct and self._is_bare(node))

    def _read_by_key(self, source: Node, key: Node, symbols: Symbols) -> _Found | None:
        if isinstance(key, Literal) and isinstance(key.value, str) and (block := self._object(source, symbols)):
            return _Found(block, key.value, key.at + 1, key.end - 1, False)
        return None

    def _name_starts(self, start: int, end: int) -> list[int]:
        tokens = re.compile(COMMENT + rb"|(" + NAME + rb")", re.S).finditer(self._source, start, end)
        return [token.start() for token in tokens if token[1]] or [start]

    def _names_an_instance(self, node: Node) -> bool:
        """True for `TYPE.NAME[KEY]` with a literal key."""
        if not isinstance(node, Index) or not isinstance(node.key, Literal) or not isinstance(node.source, Reference):
            return False
        block, _ = self._scope.folder.target(node.source.names)
        return block is not None and block.type in ("resource", "data")

    def _is_bare(self, node: Node) -> bool:
        """The binary's check of a reference ends at a closing parenthesis or brace."""
        return re.search(rb"[)}]", self._source[node.at : node.end]) is None

    def _object(self, node: Node, symbols: Symbols) -> Block | None:
        objects = self._objects(node, symbols)
        return objects.block if objects and not objects.many else None

    def _objects(self, node: Node, symbols: Symbols) -> _Objects | None:
        match node:
            case Symbol():
                return symbols.get(node.name)
            case Reference():
                objects, rest = self._referred_to(node.names)
                return None if rest else objects
            case Index() | Attribute():
                return _one_of(self._objects(node.source, symbols))
            case Splat() if not node.names and len(node.parts) == 1:
                objects = self._objects(node.source, symbols)
                return objects and objects._replace(many=True)
            case Conditional():
                return self._same_or_null(node.parts[1:], symbols)
        if is_call(node, "try"):
            return self._same_or_null(node.parts, symbols)
        if is_call(node, "one", "element") and node.parts:
            return _one_of(self._objects(node.parts[0], symbols))
        if is_call(node, "values", "tolist") and node.parts:
            objects = self._objects(node.parts[0], symbols)
            return objects if objects and objects.many else None
        return None

    def _same_or_null(self, choices: tuple[Node, ...], symbols: Symbols) -> _Objects | None:
        """Return what the choices stand for, if all that are not null are objects of one type."""
        given = [each for each in choices if not (isinstance(each, Literal) and each.value is None)]
        found = [self._objects(each, symbols) for each in given]
        kinds = {each and (each.block.type, each.block.labels[0], each.many) for each in found}
        return found[0] if len(kinds) == 1 else None

    def _referred_to(self, names: Names) -> tuple[_Objects | None, Names]:
        """Return the objects that a reference starts at, and the names that it then takes of one object."""
        objects, rest = self._start_of(names)
        if objects and objects.many and rest:
            has_named_keys = "for_each" in objects.block.arguments
            return (_one_of(objects) if has_named_keys else None), rest[1:]
        return objects, rest

    def _start_of(self, names: Names) -> tuple[_Objects | None, Names]:
        top = self._top
        if names[0] == "self":
            return (_Objects(top, False) if top.type in ("resource", "data") and top.labels else None), names[1:]
        if names[:2] == ("each", "value") and "for_each" in top.arguments:
            return _one_of(self._defined_by(top.arguments["for_each"], self._scope)), names[2:]
        # A variable is not followed: another caller may give it an object of another type.
        if names[0] in ("local", "module") and (definition := self._evaluator.definition(names, self._scope)):
            return self._defined_by(definition.argument, definition.scope), definition.rest
        block, rest = self._scope.folder.target(names)
        if block is None or block.type not in ("resource", "data"):
            return None, ()
        return _Objects(block, block.repetition is not None), rest

    def _defined_by(self, argument: Argument, scope: Scope) -> _Objects | None:
        reader = _Reader(self._evaluator, argument, scope, self._known)
        key = argument, scope
        if key not in self._known:
            self._known[key] = None  # which is what a cycle back to it finds
            self._known[key] = reader._objects(argument.expression, {})
        return self._known[key]


def _one_of(objects: _Objects | None) -> _Objects | None:
    return objects._replace(many=False) if objects and objects.many else None
