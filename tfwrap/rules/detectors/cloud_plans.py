"""The file that `plan -out` writes for a remote run. It holds no plan, only the id of the run."""

from collections.abc import Iterator

from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit

_MAX_BYTES = 4096


def cloud_saved_plan_auto_approve(context: Context) -> Iterator[Hit]:
    if context.plan is None or context.plan.version is not None:
        return
    try:
        content = context.world.read(context.plan.path, _MAX_BYTES) or b""
    except OSError:
        return
    if b'"remote_plan_format"' in content:
        yield Hit()
