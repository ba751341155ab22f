"""Faults in merging override files, which patterns cannot see because they look at the merged result."""

from collections.abc import Iterator

from tfwrap.language.syntax import traversal
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit


def module_with_depends_on(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        for call in module.folder.of("module"):
            waits = call.arguments.get("depends_on") if call.overrides else None
            if waits and waits.block is call and waits.expression.parts:
                yield Hit(waits.place, call, related=((call.overrides[0].place, "the call is overridden here"),))


def ignore_all_changes(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        for resource in module.folder.of("resource"):
            for lifecycle in resource.children("lifecycle") if resource.overrides else ():
                ignored = lifecycle.arguments.get("ignore_changes")
                if ignored and ignored.block.file is not resource.file and traversal(ignored.expression) == ("all",):
                    # Merging has hidden whether the original said `all` too, which would make this harmless.
                    doubtful = b"ignore_changes" in resource.file.source[resource.start : resource.end]
                    yield Hit(ignored.place, ignored.block, "warning" if doubtful else "error")
