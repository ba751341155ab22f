"""Built-in functions that mishandle certain values, where the value takes some finding."""

import re
from collections.abc import Callable, Iterator

from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import FunctionCall, Literal, Node, Reference, Tuple, is_call
from tfwrap.language.values import Items
from tfwrap.rules import reach
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import calls, file_at
from tfwrap.rules.rule import Hit

_NULL_DOCUMENTS = (["---"], ["null"], ["~"], ["---", "null"], ["---", "~"])
_YAML_ENTRY = r"( *(?:- +)*)([^\s\[{].*?:(?: +|$))?(.*)"  # indentation and dashes, a key, and a value


def sum_of_strings(context: Context) -> Iterator[Hit]:
    def faulty(call: FunctionCall, scope: Scope) -> bool:
        match context.evaluator.value(call.arguments[0], scope):
            case Items([str(), _, *_]):
                return True
        return False

    return (hit for hit, _, _ in calls(context, ("sum",), 1, faulty))


def format_untyped_null(context: Context) -> Iterator[Hit]:
    def faulty(call: FunctionCall, scope: Scope) -> bool:
        _, *formatted = call.arguments
        return any(_is_untyped_null(context, argument, scope) for argument in formatted)

    return _never_known(context, ("format", "formatlist"), faulty)


def flatten_untyped_null(context: Context) -> Iterator[Hit]:
    def faulty(call: FunctionCall, scope: Scope) -> bool:
        given, *_ = call.arguments
        return isinstance(given, Tuple) and any(_is_untyped_null(context, item, scope) for item in given.items)

    return _never_known(context, ("flatten",), faulty)


def yamldecode_null_document(context: Context) -> Iterator[Hit]:
    def faulty(call: FunctionCall, scope: Scope) -> bool:
        return re.sub(r"(?<!\S)#.*", "", _document(context, call, scope)).split() in _NULL_DOCUMENTS

    return _never_known(context, ("yamldecode",), faulty)


def yamldecode_lone_plus(context: Context) -> Iterator[Hit]:
    def faulty(call: FunctionCall, scope: Scope) -> bool:
        document = _document(context, call, scope)
        return "+" in document and "+" in _whole_values(document)

    return (hit for hit, _, _ in calls(context, ("yamldecode",), 1, faulty))


def _whole_values(document: str) -> list[str]:
    """The values that stand on one line. A line that is indented under a value is only more of its text."""
    from tfwrap.rules.detectors.yaml_documents import structural_lines

    values: list[str] = []
    owner_column = None  # of the key or dash that the last value belongs to
    for _, line in structural_lines(document):
        entry = re.fullmatch(_YAML_ENTRY, line)
        if entry is None:
            continue
        if owner_column is not None and len(line) - len(line.lstrip()) > owner_column:
            values[-1] += " " + line.strip()
            continue
        lead, key, value = entry.groups("")
        owner_column = None
        if value and not re.fullmatch(r"(?:[&!]\S* *)+|---|-", value):
            values.append(value)
            owner_column = len(lead) if key else lead.rfind("-")
            if owner_column < 0:  # a value on a line of its own may go on at the same depth
                owner_column = len(lead) - 1
    return values


def _never_known(
    context: Context, functions: tuple[str, ...], faulty: Callable[[FunctionCall, Scope], bool]
) -> Iterator[Hit]:
    """Find the faulty calls whose result stays unknown. That is sure to do harm only if it ends up in a resource."""
    for hit, call, scope in calls(context, functions, 1, faulty):
        certain = reach.used(context, hit.argument, call, scope) if hit.argument else None
        if certain is not False:
            yield hit.at_most(reach.severity_of(certain))


def _is_untyped_null(context: Context, node: Node, scope: Scope) -> bool:
    """Whether it is a null with no type. A variable's type, or a conditional's other branch, may give it one."""
    for meaning, where in context.evaluator.meanings(node, scope):
        if not isinstance(meaning, Reference):
            is_null = isinstance(meaning, Literal) and meaning.value is None
            return is_null and context.evaluator.value(node, scope) is None
        block, _ = where.folder.target(meaning.names)
        if block and block.constrains_type:
            return False
    return False


def _document(context: Context, call: FunctionCall, scope: Scope) -> str:
    """The text that is decoded. Empty if it is not known."""
    argument, *_ = call.arguments
    text = context.evaluator.value(argument, scope)
    if isinstance(text, str):
        return text
    meaning, where = context.evaluator.last_meaning(argument, scope)
    if is_call(meaning, "file") and meaning.parts:
        path, *_ = meaning.parts
        return (file_at(context, path, where) or b"").decode("utf-8-sig", errors="replace")
    return ""
