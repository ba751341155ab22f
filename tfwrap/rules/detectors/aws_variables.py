"""Environment variables of the `s3` backend whose meaning changed."""

from collections.abc import Iterator

from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit


def s3_endpoint_switch_variables(context: Context) -> Iterator[Hit]:
    for name in ("AWS_USE_FIPS_ENDPOINT", "AWS_USE_DUALSTACK_ENDPOINT"):
        if context.world.env(name).lower() == "false":
            yield Hit(detail=f"{name} is false")
