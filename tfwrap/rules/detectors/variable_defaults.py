"""How a variable's default, and the optional() defaults in its type, meet a null."""

from collections.abc import Iterator

from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Node
from tfwrap.language.values import UNKNOWN, Items, Members
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit

_COLLECTIONS = ("list", "set", "map")


def null_for_validated_default(context: Context) -> Iterator[Hit]:
    for variable, scope in _variables(context, b"nullable"):
        given = scope.call.block.arguments.get(variable.name) if scope.call else None
        if given and scope.parent and variable.literal("nullable") is False:
            validated = "default" in variable.arguments and variable.children("validation")
            if validated and context.evaluator.value(given.expression, scope.parent) is None:
                yield Hit(given.place, given.block, related=((validated[0].place, "this is given the null"),))


def any_null_object(context: Context) -> Iterator[Hit]:
    return _invented(context, typed_only=False)


def typed_null_object(context: Context) -> Iterator[Hit]:
    """Before 1.3.4 only a null that already has an object type is filled in."""
    return _invented(context, typed_only=True)


def unconverted_collection_default(context: Context) -> Iterator[Hit]:
    """Only a value that is already a list, set or map needs its items to keep one type."""
    for variable, scope in _variables(context, b"optional"):
        if (type_ := variable.arguments.get("type")) and b"optional" in type_.text:
            value, typed = _given(context, variable, scope)
            if typed and (name := next(_partly_defaulted(value, type_.expression), None)):
                yield Hit(type_.place, variable, detail=f"some items set `{name}`, and others take its default")


def _invented(context: Context, *, typed_only: bool) -> Iterator[Hit]:
    for variable, scope in _variables(context, b"optional"):
        type_ = variable.arguments.get("type")
        if type_ is None or type_.text.count(b"optional") < 2:
            continue
        value, typed = _given(context, variable, scope)
        if (typed or not typed_only) and (name := next(_null_objects(value, type_.expression), None)):
            yield Hit(variable.place, variable, detail=f"`{name}` is null here, and its type has defaults")


def _variables(context: Context, needle: bytes) -> Iterator[tuple[Block, Scope]]:
    for module in context.config.readable:
        for scope in context.evaluator.scopes[module] if module.folder.mentions(needle) else ():
            if context.module_instances(scope) != "none":
                yield from ((variable, scope) for variable in module.folder.of("variable"))


def _given(context: Context, variable: Block, scope: Scope) -> tuple[object, bool]:
    """A variable's value before conversion, and whether it has been through an object type already."""
    evaluator = context.evaluator
    if scope.call and scope.parent and (given := scope.call.block.arguments.get(variable.name)):
        node = given.expression
        source = scope.parent.folder.target(node.value)[0] if node.kind == "reference" else None
        declared = source.arguments.get("type") if source and source.type == "variable" else None
        return evaluator.value(node, scope.parent), declared is not None and b"optional" in declared.text
    if scope.call is None:
        if evaluator.inputs is None or evaluator.runs_remotely:
            return UNKNOWN, False
        for value in evaluator.inputs.given(variable.name, structured=True):
            return value, False
    default = variable.arguments.get("default")
    return evaluator.value(default.expression, scope) if default else UNKNOWN, True


def _null_objects(value: object, type_: Node) -> Iterator[str]:
    """The optional attributes that should stay null although their own attributes have defaults."""
    if type_.value in _COLLECTIONS and type_.parts and isinstance(value, Items | Members):
        for item in value.values() if isinstance(value, Members) else value:
            yield from _null_objects(item, type_.parts[0])
    elif isinstance(value, Members):
        for name, inner, has_default in _attributes(type_):
            if value.get(name) is not None:
                yield from _null_objects(value[name], inner)
            elif not has_default and any(default for _, _, default in _attributes(inner)):
                yield name


def _partly_defaulted(value: object, type_: Node) -> Iterator[str]:
    if type_.value in _COLLECTIONS and type_.parts and isinstance(value, Items | Members):
        items = list(value.values() if isinstance(value, Members) else value)
        for name, inner, has_default in _attributes(type_.parts[0]):
            unset = {item.get(name) is None for item in items if isinstance(item, Members)}
            if has_default and inner.value in _COLLECTIONS and len(unset) > 1:
                yield name
        for item in items:
            yield from _partly_defaulted(item, type_.parts[0])
    elif isinstance(value, Members):
        for name, inner, _ in _attributes(type_):
            yield from _partly_defaulted(value.get(name), inner)


def _attributes(type_: Node) -> Iterator[tuple[str, Node, bool]]:
    """An object type's attributes: name, type, and whether it has a default."""
    members = type_.parts[0].parts if type_.value == "object" and type_.parts else ()
    for key, wanted in zip(members[::2], members[1::2], strict=False):
        if wanted.value == "optional" and wanted.parts:
            yield key.value, wanted.parts[0], any(d.kind != "literal" or d.value is not None for d in wanted.parts[1:])
        else:
            yield key.value, wanted, False
