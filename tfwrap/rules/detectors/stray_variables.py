"""Faults with a variable that is given but not declared, or used where the binary does not look for it."""

import re
from collections.abc import Iterable, Iterator

from tfwrap.language.blocks import Argument
from tfwrap.language.syntax import references
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import blocks_of
from tfwrap.rules.rule import Hit

_PREFIX = "TF_VAR_"
_MAY_BE_AN_EXPRESSION = r'\s*([-!(\[{"<0-9]|(true|false|null)\b)'


def test_with_undeclared_variable(context: Context) -> Iterator[Hit]:
    """The environment gives text, with no quotes, to a variable that the root module does not declare."""
    root = context.config.root.folder
    if root.problems:
        return
    for full_name, text in context.world.env_starting(_PREFIX).items():
        name = full_name.removeprefix(_PREFIX)
        if root.named("variable", name) is None and not re.match(_MAY_BE_AN_EXPRESSION, text):
            yield Hit(detail=f"{_PREFIX}{name} is set")


def variable_only_in_output_message(context: Context) -> Iterator[Hit]:
    """A child module's output uses a variable in the message of a precondition, and nowhere else.

    An output that refers to nothing does not wait for its conditions either.
    """
    for output, module in blocks_of(context, "output"):
        if module is context.config.root:
            continue
        messages = []
        others = list(output.arguments.values())
        is_constant = not any(list(references(argument.expression)) for argument in others)
        for precondition in output.children("precondition"):
            for argument in precondition.arguments.values():
                if argument.name == "error_message" or is_constant:
                    messages.append(argument)
                else:
                    others.append(argument)
        for message in messages:
            if _variables_in([message]) - _variables_in(others):
                yield Hit(message.place, output)


def _variables_in(arguments: Iterable[Argument]) -> set[tuple[str, ...]]:
    names = set()
    for argument in arguments:
        for reference in references(argument.expression):
            if reference.names[0] == "var":
                names.add(reference.names[:2])
    return names
