"""What an earlier `init` recorded of the backend. It lists every argument that its release had, even unset ones."""

from collections.abc import Iterator

from tfwrap.facts.backends.partial import recorded_settings
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit


def s3_needs_reconfigure(context: Context) -> Iterator[Hit]:
    return _recorded_for_s3(context, "role_arn")


def s3_legacy_workflow_recorded(context: Context) -> Iterator[Hit]:
    return _recorded_for_s3(context, "use_legacy_workflow")


def _recorded_for_s3(context: Context, name: str) -> Iterator[Hit]:
    """Yield the S3 backend if `init` recorded this setting."""
    root = context.config.root.folder
    block = root.storage
    if (
        context.as_it_stands
        and block
        and block.labels == ("s3",)
        and name in recorded_settings(context.world, root.path, "s3")
    ):
        yield Hit(block.place, block)
