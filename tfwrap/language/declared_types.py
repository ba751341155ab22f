"""A variable's declared type, and what it makes of the value that it is given."""

from collections.abc import Callable
from typing import NamedTuple

from tfwrap.language.calculate import constant
from tfwrap.language.syntax import FunctionCall, Literal, Node, Object, Reference, Tuple, is_call, references
from tfwrap.language.values import (
    UNKNOWN,
    Items,
    Kind,
    Members,
    NotKnown,
    Value,
    as_bool,
    as_items,
    as_members,
    as_number,
    as_string,
    set_of,
)

Converter = Callable[[Value], Value]
COLLECTIONS = (Kind.LIST, Kind.SET, Kind.MAP)
_ANY = "any"


class DeclaredAttribute(NamedTuple):
    name: str
    type: Node
    default: Node | None  # what optional() gives in place of a null


def type_name(type_: Node) -> str:
    """Return a type's name, such as "string" or "map". 0.11 quotes its types, which makes them literals."""
    match type_:
        case Reference(names=(name,)) | FunctionCall(name=name) | Literal(value=str() as name):
            return name
    return ""


def element_type(type_: Node) -> Node | None:
    """What is in the parentheses of a list, set or map."""
    match type_:
        case FunctionCall(name=name, arguments=(element,)) if name in COLLECTIONS:
            return element
    return None


def attributes(type_: Node) -> list[DeclaredAttribute]:
    """Return the attributes of an object type, and none for any other."""
    match type_:
        case FunctionCall(name=Kind.OBJECT, arguments=(Object() as members,)):
            return [_attribute(name, written) for name, written in members.named_members().items()]
    return []


def _attribute(name: str, written: Node) -> DeclaredAttribute:
    if not is_call(written, "optional") or not written.parts:
        return DeclaredAttribute(name, written, None)
    type_, *defaults = written.parts
    return DeclaredAttribute(name, type_, defaults[0] if defaults else None)


def converter(type_: Node | None) -> Converter:
    """Return a function that converts a value to the type, which is read once however large the value is."""
    if type_ is None or type_name(type_) == _ANY:
        return lambda value: value
    convert = _strict_converter(type_)

    def converted(value: Value) -> Value:
        try:
            return None if value is None else convert(value)
        except NotKnown:
            return UNKNOWN

    return converted


def _strict_converter(type_: Node) -> Converter:
    match type_name(type_):
        case Kind.STRING:
            return as_string
        case Kind.NUMBER:
            return as_number
        case Kind.BOOL:
            return as_bool
        case Kind.LIST | Kind.SET | Kind.MAP as name:
            return _collection_converter(Kind(name), element_type(type_))
        case Kind.OBJECT if isinstance(type_, FunctionCall):
            return _object_converter(attributes(type_))
        case Kind.TUPLE if type_.parts and isinstance(type_.parts[0], Tuple):
            return _tuple_converter(type_.parts[0].items)
    return lambda _: UNKNOWN


def _collection_converter(kind: Kind, element: Node | None) -> Converter:
    convert = converter(element)
    is_open = element is None or any(name.names[0] in (_ANY, *COLLECTIONS) for name in references(element))

    def of_one_type(elements: list[Value]) -> list[Value]:
        if not is_open:
            return elements
        from tfwrap.language.unify import unify

        return unify(elements)

    def converted(value: Value) -> Value:
        if kind is Kind.MAP:
            members = as_members(value)
            return Members(kind, zip(members, of_one_type(list(map(convert, members.values()))), strict=True))
        items = of_one_type(list(map(convert, as_items(value))))
        return set_of(items) if kind is Kind.SET else Items(kind, items)

    return converted


def _object_converter(declared: list[DeclaredAttribute]) -> Converter:
    converters = {each.name: converter(each.type) for each in declared}
    defaults = {each.name: constant(each.default) for each in declared if each.default}

    def converted(value: Value) -> Value:
        members = as_members(value)
        result = Members(Kind.OBJECT)
        for name, convert in converters.items():
            member = members.get(name)
            result[name] = convert(defaults.get(name) if member is None else member)
        return result

    return converted


def _tuple_converter(item_types: tuple[Node, ...]) -> Converter:
    converters = [converter(item_type) for item_type in item_types]

    def converted(value: Value) -> Value:
        items = as_items(value)
        if len(items) != len(converters):
            raise NotKnown
        return Items(Kind.TUPLE, (convert(item) for convert, item in zip(converters, items, strict=True)))

    return converted
