"""What the assertions of a test refer to."""

from collections.abc import Iterator

from tfwrap.language.blocks import Argument
from tfwrap.language.syntax import references
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit, node_hit


def assertion_on_module_without_resources(context: Context) -> Iterator[Hit]:
    for condition in _conditions_after_apply(context):
        for reference in references(condition.expression):
            match reference.names:
                case ("module", name, *_) if _has_no_resources(context, name):
                    yield node_hit(condition, reference)


def _conditions_after_apply(context: Context) -> Iterator[Argument]:
    """Yield the asserted conditions of the runs that apply the root module."""
    for run in context.test_blocks:
        if run.type != "run" or run.children("module") or run.names("command") == ("plan",):
            continue
        for assertion in run.children("assert"):
            if "condition" in assertion.arguments:
                yield assertion.arguments["condition"]


def _has_no_resources(context: Context, call_name: str) -> bool:
    call = context.config.root.calls.get(call_name)
    if call is None or call.module is None or call.module.folder.problems:
        return False
    return not call.module.folder.of("resource") and not call.module.folder.of("data")
