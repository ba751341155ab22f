"""Values in the state that come back from a refresh in another form, though nothing has changed."""

from collections.abc import Callable, Iterator

from tfwrap.facts.state import Instance
from tfwrap.objects.address import spell, without_keys
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit

_FIRST_TO_COMPARE_DECODED_VALUES = (1, 10)


def refresh_only_false_exit_code_from_sensitive(context: Context) -> Iterator[Hit]:
    address = _first_resource(context, _has_several_sensitive)
    if address:
        yield Hit(detail=f"{address} has several sensitive attributes")


def refresh_only_false_exit_code_from_number(context: Context) -> Iterator[Hit]:
    address = _first_resource(context, _has_number)
    if address:
        yield Hit(detail=f"{address} has a number", since=_FIRST_TO_COMPARE_DECODED_VALUES)


def _first_resource(context: Context, matches: Callable[[Instance], bool]) -> str | None:
    """Name the first matching resource, bar the built-in provider's, whose values never leave the process."""
    if context.state is None:
        return None
    for resource in context.state.resources:
        if resource.mode == "managed" and resource.type != "terraform_data" and any(map(matches, resource.instances)):
            return spell(without_keys(resource.address))
    return None


def _has_several_sensitive(instance: Instance) -> bool:
    """Whether several whole attributes are sensitive. A longer path is from the configuration, and keeps its place."""
    paths = instance.raw.get("sensitive_attributes")
    if not isinstance(paths, list):
        return False
    return sum(isinstance(path, list) and len(path) == 1 for path in paths) > 1


def _has_number(instance: Instance) -> bool:
    return any(type(value) in (int, float) for value in instance.attributes.values())
