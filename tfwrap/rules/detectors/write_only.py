"""Write-only arguments, which the large providers name with `_wo` at the end."""

import re
from collections.abc import Iterator

from tfwrap.language.blocks import Argument
from tfwrap.language.evaluate import Scope
from tfwrap.language.values import UNKNOWN
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit, Severity, argument_hit

_PROVIDERS = ("aws_", "azurerm_", "google_", "kubernetes_")
_NAME = re.compile(rb'_wo"?\s*[=:]')


def write_only_argument(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        for block in module.folder.of("resource") if module.folder.mentions(b"_wo") else ():
            type_, *_ = block.labels or ("",)
            if not type_.startswith(_PROVIDERS) or not _NAME.search(block.file.source, block.start, block.end):
                continue
            for argument in block.all_arguments():
                if argument.name.endswith("_wo"):
                    for scope in context.evaluator.scopes[module]:
                        yield from _if_not_null(context, argument, scope)


def _if_not_null(context: Context, argument: Argument, scope: Scope) -> Iterator[Hit]:
    value = context.evaluator.value(argument.expression, scope)
    exists = context.exists(argument.block.top, scope)
    if value is not None and exists is not False:
        # A `dynamic` block may make no block at all.
        certain = exists and value is not UNKNOWN and argument.block.type != "content"
        yield argument_hit(argument, Severity.ERROR if certain else Severity.WARNING)
