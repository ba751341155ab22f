"""Null values that have an object type."""

import re
from collections.abc import Iterator

from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Node, Reference
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import calls
from tfwrap.rules.rule import Hit

_ONE_VARIABLE = re.compile(rb"merge\(\s*var\.[\w-]+\s*\)")


def merged_alone(context: Context) -> Iterator[Hit]:
    def faulty(call: Node, scope: Scope) -> bool:
        argument, *others = call.parts
        if others or not isinstance(argument, Reference):
            return False
        variable, rest = scope.folder.target(argument.names)
        if variable is None or rest or not variable.constrains_type:
            return False
        return (
            variable.arguments["type"].text.startswith(b"object(") and context.evaluator.value(argument, scope) is None
        )

    files = (file for folder in context.config.folders for file in folder.files)
    if any(_ONE_VARIABLE.search(file.source) for file in files):
        yield from (hit for hit, _, _ in calls(context, ("merge",), 1, faulty))
