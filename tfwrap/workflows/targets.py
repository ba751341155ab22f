"""The addresses in a project, or those that a pattern or some text picks out."""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from tfwrap.addresses.expansion import expand
from tfwrap.addresses.inventory import Inventory
from tfwrap.addresses.patterns import Pattern, parse_pattern
from tfwrap.base.errors import TfwrapError
from tfwrap.binaries.store import Binary
from tfwrap.facts.state import Obstacle, State, StateUnavailable
from tfwrap.objects.address import Address, in_order, spell, with_key
from tfwrap.project.session import Root, Session
from tfwrap.project.state_reader import StateReader
from tfwrap.rules.patterns import glob
from tfwrap.workflows.call import installed_binary

_MAX_SEARCHED = 200_000


class AddressList(NamedTuple):
    addresses: list[str]
    warnings: list[str]
    failure: str = ""  # why a command could not use this pattern


def list_addresses(session: Session, root: Root, wanted: str) -> AddressList:
    inventory = _inventory(session, root)
    patterns = [] if "?" in wanted else parse_pattern(wanted)
    listed = _matching(inventory, wanted, patterns) if patterns else _containing(inventory, wanted)
    if inventory.state_failure:
        listed.warnings.append(f"only the configuration was searched, as {inventory.state_failure}")
    return listed


def _inventory(session: Session, root: Root) -> Inventory:
    config = session.configuration(root)
    unit = session.unit(root)
    if unit is None:
        return Inventory(session.world, config, None, _state_in(session, root))
    if unit.module_folder is None:
        raise TfwrapError("this Terragrunt unit's source has not been fetched; run `terragrunt init` first")
    read_state: Callable[[], State] = _never_run
    if unit.working_folder:
        read_state = _state_in(session, Root(root.tool, unit.working_folder))
    return Inventory(session.world, config, None, read_state, knows_variables=False)


def _never_run() -> State:
    raise StateUnavailable(Obstacle.NOT_LOCAL, "Terragrunt has not run in this unit")


def _state_in(session: Session, root: Root) -> Callable[[], State]:
    def binary() -> Binary:
        found = installed_binary(session, root.tool, [f"-chdir={root.directory}", "state", "pull"])
        if found is None:
            raise TfwrapError("its release is not installed; run `tfwrap install`")
        return found

    return StateReader(session, root, None, binary).read


def _matching(inventory: Inventory, text: str, patterns: list[Pattern]) -> AddressList:
    found: set[Address] = set()
    unknowns: list[str] = []
    for pattern in patterns:
        expansion = expand(pattern, inventory.everything)
        found.update(expansion.instances)
        with_instances = {with_key(address, None) for address in expansion.instances}
        found.update(address for address in expansion.addresses if address not in with_instances)
        unknowns += expansion.unknowns
    addresses = [spell(address) for address in sorted(found, key=in_order)]
    if unknowns:
        return AddressList(addresses, [], f"{text} may match more: {unknowns[0]}")
    if not addresses:
        return AddressList([], [], f"{text} matches nothing in the configuration or the state")
    return AddressList(addresses, [])


def _containing(inventory: Inventory, text: str) -> AddressList:
    known = [found.address for found in islice(inventory.everything.walk(), _MAX_SEARCHED + 1)]
    warnings = []
    if len(known) > _MAX_SEARCHED:
        warnings.append(f"only the {_MAX_SEARCHED:,} addresses nearest the root were searched")
    wanted = text.lower() if "*" in text or "?" in text else f"*{text.lower()}*"
    spelt = map(spell, sorted(known[:_MAX_SEARCHED], key=in_order))
    return AddressList([address for address in spelt if glob(wanted, address.lower())], warnings)
