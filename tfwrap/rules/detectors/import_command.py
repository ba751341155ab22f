"""Faults of the `import` command."""

from collections.abc import Iterator

from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import refer_to
from tfwrap.rules.detectors.stored_objects import refresh_only_with_waiting_data
from tfwrap.rules.rule import Hit


def import_with_waiting_data_source(context: Context) -> Iterator[Hit]:
    """A data source refers to a resource that is neither in the state nor the one being imported."""
    if context.invocation is None or not context.invocation.operands:
        return
    address = context.invocation.operands[0].text
    imported = tuple(address.partition("[")[0].split("."))
    for hit in refresh_only_with_waiting_data(context):
        if hit.block and not refer_to(hit.block.arguments.values(), imported):
            yield hit
