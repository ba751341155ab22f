"""How a variable's default, and the optional() defaults in its type, meet a null."""

from collections.abc import Iterator
from typing import NamedTuple

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.declared_types import COLLECTIONS, DeclaredAttribute, attributes, element_type, type_name
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Literal, Node
from tfwrap.language.values import UNKNOWN, Items, Members, Value, elements
from tfwrap.rules.context import Context, Instances
from tfwrap.rules.detectors.search import target_of
from tfwrap.rules.rule import Hit, argument_hit


class _Given(NamedTuple):
    value: Value  # before conversion to the variable's type
    typed: bool  # it has been through an object type already


def non_nullable_validation_sees_null(context: Context) -> Iterator[Hit]:
    for variable, scope in _variables(context, b"nullable"):
        given = _callers_argument(variable, scope)
        validations = variable.children("validation")
        if given is None or scope.parent is None or not validations or "default" not in variable.arguments:
            continue
        if variable.literal("nullable") is False and context.evaluator.value(given.expression, scope.parent) is None:
            yield argument_hit(given)._replace(related=((validations[0].place, "this is given the null"),))


def optional_object_invented(context: Context) -> Iterator[Hit]:
    """Find nulls with no object type yet, for which an object is made up from its attributes' defaults."""
    return _invented(context, typed=False)


def null_object_given_defaults(context: Context) -> Iterator[Hit]:
    return _invented(context, typed=True)


def optional_collection_default(context: Context) -> Iterator[Hit]:
    """Find collections in which only some items take a default. Only a list, set or map must keep one item type."""
    for variable, scope in _variables(context, b"optional"):
        type_ = variable.arguments.get("type")
        if type_ is None or b"optional" not in type_.text:
            continue
        value, typed = _given(context, variable, scope)
        if typed and (name := next(_partly_defaulted(value, type_.expression), None)):
            yield argument_hit(type_, detail=f"some items set `{name}`, and others take its default")


def _invented(context: Context, *, typed: bool) -> Iterator[Hit]:
    for variable, scope in _variables(context, b"optional"):
        type_ = variable.arguments.get("type")
        if type_ is None or type_.text.count(b"optional") < 2:
            continue
        given = _given(context, variable, scope)
        if given.typed == typed and (name := next(_null_objects(given.value, type_.expression), None)):
            yield Hit(variable.place, variable, detail=f"`{name}` is null here, and its type has defaults")


def _variables(context: Context, needle: bytes) -> Iterator[tuple[Block, Scope]]:
    for module in context.config.readable:
        if not module.folder.mentions(needle):
            continue
        for scope in context.evaluator.scopes[module]:
            if context.module_instances(scope) is not Instances.NONE:
                for variable in module.folder.of("variable"):
                    yield variable, scope


def _callers_argument(variable: Block, scope: Scope) -> Argument | None:
    return scope.call.block.inputs.get(variable.name) if scope.call else None


def _given(context: Context, variable: Block, scope: Scope) -> _Given:
    evaluator = context.evaluator
    given = _callers_argument(variable, scope)
    if given and scope.parent:
        source, _ = target_of(given.expression, scope.parent)
        source_type = source.arguments.get("type") if source and source.type == "variable" else None
        typed = source_type is not None and b"optional" in source_type.text
        return _Given(evaluator.value(given.expression, scope.parent), typed)
    if scope.call is None:
        if evaluator.inputs is None or evaluator.runs_remotely:
            return _Given(UNKNOWN, typed=False)
        for value in evaluator.inputs.given(variable.name, structured=True):
            return _Given(value, typed=False)
    default = variable.expression("default")
    return _Given(evaluator.value(default, scope) if default else UNKNOWN, typed=True)


def _null_objects(value: Value, type_: Node) -> Iterator[str]:
    """The optional attributes that should stay null although their own attributes have defaults."""
    element = element_type(type_)
    if element and isinstance(value, Items | Members):
        for item in elements(value):
            yield from _null_objects(item, element)
    elif isinstance(value, Members):
        for attribute in attributes(type_):
            member = value.get(attribute.name)
            if member is not None:
                yield from _null_objects(member, attribute.type)
            elif not _has_default(attribute) and any(map(_has_default, attributes(attribute.type))):
                yield attribute.name


def _partly_defaulted(value: Value, type_: Node) -> Iterator[str]:
    element = element_type(type_)
    if element and isinstance(value, Items | Members):
        objects = [item for item in elements(value) if isinstance(item, Members)]
        for attribute in attributes(element):
            is_unset = {each.get(attribute.name) is None for each in objects}
            if _has_default(attribute) and type_name(attribute.type) in COLLECTIONS and is_unset == {True, False}:
                yield attribute.name
        for item in elements(value):
            yield from _partly_defaulted(item, element)
    elif isinstance(value, Members):
        for attribute in attributes(type_):
            yield from _partly_defaulted(value.get(attribute.name), attribute.type)


def _has_default(attribute: DeclaredAttribute) -> bool:
    default = attribute.default
    return default is not None and not (isinstance(default, Literal) and default.value is None)
