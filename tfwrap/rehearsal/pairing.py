"""Which object of the candidate's plan is which of the baseline's, whatever their addresses."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from tfwrap.rehearsal.plans import NOTHING, Plan, Planned

# Gives the candidate's address for each of the baseline's that it would move.
NewAddresses = Callable[[list[str]], Mapping[str, str]]


class Sides(NamedTuple):
    old: Planned
    new: Planned


def paired_objects(current: Plan, candidate: Plan, new_addresses: NewAddresses | None = None) -> dict[str, Sides]:
    """Return both sides of each object, under the baseline's address for it.

    An object in the state is known by its address there. One that both sides would create has none, so it is paired
    through `new_addresses`.
    """
    stored = {_stored_address(each): each for each in candidate.objects.values() if not each.is_new}
    created = {each.address: each for each in candidate.objects.values() if each.is_new}
    pending = [each.address for each in current.objects.values() if each.is_new]
    renamed = new_addresses(pending) if new_addresses and not created.keys() >= set(pending) else {}
    partners = {}
    for address, old in current.objects.items():
        if old.is_new:
            partners[address] = created.pop(renamed.get(address, address), None)
        else:
            partners[address] = stored.pop(_stored_address(old), None)
    pairs = {}
    for address, old in current.objects.items():
        # One side's refresh may find an object gone that the other side still has.
        others = stored if old.is_new else created
        is_in_place = address in others and others[address].address == address
        partner = partners[address] or (others.pop(address) if is_in_place else _left_alone(old))
        pairs[address] = Sides(old, partner)
    for new in (*stored.values(), *created.values()):
        key = _stored_address(new)
        if key in pairs:  # another object had this address
            key += " (another)"
        pairs[key] = Sides(_left_alone(new), new)
    return pairs


def _stored_address(planned: Planned) -> str:
    return planned.previous_address or planned.address


def _left_alone(other: Planned) -> Planned:
    """Return what a plan means by not naming an object that the other plan names."""
    return Planned(
        other.subject, NOTHING, _stored_address(other), other.before, provider=other.provider, type=other.type
    )
