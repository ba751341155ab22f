"""Faults in merging override files, which patterns cannot see because they look at the merged result."""

from collections.abc import Iterator

from tfwrap.language.syntax import traversal
from tfwrap.rules import reach
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import blocks_of
from tfwrap.rules.rule import Hit, argument_hit


def override_of_module_with_depends_on(context: Context) -> Iterator[Hit]:
    for call, _ in blocks_of(context, "module"):
        depends_on = call.arguments.get("depends_on")
        if call.overrides and depends_on and depends_on.block is call and depends_on.expression.parts:
            override, *_ = call.overrides
            yield argument_hit(depends_on)._replace(related=((override.place, "the call is overridden here"),))


def ignore_all_changes_in_override(context: Context) -> Iterator[Hit]:
    """Find stored objects that lose `ignore_changes = all` in an override. One yet to be created is not harmed."""
    from tfwrap.rules.stored import stored

    for resource, module in blocks_of(context, "resource"):
        ignored = resource.lifecycle_setting("ignore_changes") if resource.overrides else None
        if ignored is None or ignored.block.file is resource.file or traversal(ignored.expression) != ("all",):
            continue
        # Merging has hidden whether the original said `all` too, which would make this harmless.
        is_lost = None if b"ignore_changes" in resource.file.source[resource.start : resource.end] else True
        for scope in context.evaluator.scopes[module]:
            exists = context.exists(resource, scope)
            certain = exists is not False and reach.all_of([is_lost, exists, stored(context, resource, scope).has_any])
            if certain is not False:
                yield argument_hit(ignored, reach.severity_of(certain))
