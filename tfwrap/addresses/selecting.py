"""A pattern in a command: the addresses that stand for it, or why it cannot be used."""

import re
from collections.abc import Iterator

from tfwrap.addresses.expansion import Expansion, TooMany, compacted, expand
from tfwrap.addresses.inventory import Inventory
from tfwrap.addresses.patterns import Pattern, parse_pattern
from tfwrap.addresses.readings import readings
from tfwrap.addresses.refusals import Refusals
from tfwrap.addresses.ruling import Action, Role, Ruling, stop
from tfwrap.addresses.suggest import searched_by
from tfwrap.objects.instances import Level

_WORTH_COMPACTING = 100  # addresses. Below this, the binary is given just what was matched.


def judge_pattern(text: str, role: Role, inventory: Inventory, refusals: Refusals) -> Ruling | None:
    """Judge a pattern. None if the text is not one after all."""
    patterns = parse_pattern(text)
    try:
        if not patterns:
            return _nearly_a_pattern(text, role, inventory)
        return _judge(text, patterns, role, inventory, refusals)
    except TooMany as error:
        return stop(f"cannot expand {text}: {error}", invalid=True)


def _nearly_a_pattern(text: str, role: Role, inventory: Inventory) -> Ruling | None:
    if not role.several or readings(text, inventory.everything):
        return None
    variants = tuple(_working_variants(text, role, searched_by(role, inventory)))
    if not variants:
        return None
    return stop(f"{text} is not a valid address or pattern", invalid=True)._replace(suggestions=variants)


def _judge(text: str, patterns: list[Pattern], role: Role, inventory: Inventory, refusals: Refusals) -> Ruling | None:
    root = searched_by(role, inventory)
    expansions = [expand(pattern, root) for pattern in patterns]
    matching = [each for each in expansions if each.addresses]
    matches = list(dict.fromkeys(address for each in matching for address in each.instances))
    # A shell takes the quotes from a key such as "*.example.com".
    literal = [reading.address for reading in readings(text, inventory.everything)]
    if literal and set(matches) <= set(literal):
        return None
    if literal or any(set(each.instances) != set(matches) for each in matching):
        return refusals.ambiguous(text, [*literal, *matches], invalid=True)
    if not role.several:
        ruling = stop(f"{text} is a pattern, and this takes one address", invalid=True)
        return refusals.offering(ruling._replace(advice="it matches:"), matches)
    if inventory.state_failure:
        return stop(f"cannot expand {text}: {inventory.state_failure}", invalid=True)._replace(lacks_state=True)
    unknowns = [reason for each in expansions for reason in each.unknowns]
    # These act only on objects that exist, and the state lists them all.
    needs_only_state = role.instance or role.destroys
    if unknowns and not (matching and needs_only_state):
        return stop(f"cannot expand {text}: {unknowns[0]}", invalid=True)
    if not matching:
        where = "the state" if role.from_state else "the configuration or the state"
        ruling = stop(f"{text} matches nothing in {where}", invalid=True)
        return ruling._replace(suggestions=tuple(_working_variants(text, role, root)))
    if role.instance:
        return _as_instances(text, matching[0], role, root)
    addresses = matching[0].addresses
    # To -exclude, a whole resource or module means more than its instances do.
    if len(addresses) > _WORTH_COMPACTING and not role.excludes:
        addresses = compacted(addresses, root)
    return Ruling(Action.EXPAND, tuple(addresses), matches=tuple(matches or addresses))


def _as_instances(text: str, found: Expansion, role: Role, root: Level) -> Ruling:
    if found.addresses[0][-1].kind != "resource":
        ruling = stop(f"{text} does not match managed resources, and this takes only their instances", invalid=True)
        inside = f"{text.strip()}.**.*.*"
        if _works(inside, role, root):
            return ruling._replace(suggestions=(inside,))
        return ruling
    if not found.instances:
        return stop(f"cannot expand {text}: its keys depend on values, and the state has none", invalid=True)
    return Ruling(Action.EXPAND, tuple(found.instances), matches=tuple(found.instances))


def _working_variants(text: str, role: Role, root: Level) -> Iterator[str]:
    """The pattern with what people most often leave out of one."""
    text = text.strip()
    every_instance = re.sub(r"(\bmodule\.[\w-]+)(?=\.)", r"\1[*]", text)
    variants = [every_instance, f"module.{text}", f"*.{text}", f"**.{text}", f"data.{text}", text.lower()]
    for variant in dict.fromkeys(variants):
        if variant != text and _works(variant, role, root):
            yield variant


def _works(text: str, role: Role, root: Level) -> bool:
    expansions = [expand(pattern, root) for pattern in parse_pattern(text)]
    matching = [each for each in expansions if each.addresses]
    if len(matching) != 1 or any(each.unknowns for each in expansions):
        return False
    return not role.instance or matching[0].addresses[0][-1].kind == "resource"
