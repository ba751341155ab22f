"""What exists in a project: the configuration, and the state, which is read only if something asks for it."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from tfwrap.base.world import World
from tfwrap.facts.inputs import Inputs
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.state import Instance, Obstacle, State, StateUnavailable, local_state
from tfwrap.language.evaluate import Evaluator
from tfwrap.language.tree import Configuration
from tfwrap.objects.address import Address
from tfwrap.objects.instances import Level
from tfwrap.objects.moves import Moves
from tfwrap.objects.provider_lock import read_provider_lock
from tfwrap.objects.provider_source import stored_source
from tfwrap.objects.providers import local_names


class StoredObject(NamedTuple):
    address: Address
    instance: Instance


class _Reading(NamedTuple):
    objects: list[StoredObject]
    failure: StateUnavailable | None


class Inventory:
    def __init__(
        self,
        world: World,
        config: Configuration,
        invocation: Invocation | None = None,
        read_state: Callable[[], State] | None = None,
        *,
        knows_variables: bool = True,
    ) -> None:
        """Without `read_state`, only a local state is read."""
        self.world = world
        self.config = config
        self._invocation = invocation
        self._read_state = read_state or self._local_state
        inputs = Inputs(world, config.root.folder.path, invocation) if knows_variables else None
        self._evaluator = Evaluator(config, inputs, secrets=False)  # keys get printed
        self.configured = Level(self._evaluator, self._evaluator.root)

    def _local_state(self) -> State:
        state = local_state(self.config, self._invocation, self.world)
        if state is None:
            raise StateUnavailable(Obstacle.NOT_LOCAL)
        return state

    @cached_property
    def _reading(self) -> _Reading:
        try:
            return _Reading(_stored_objects(self._read_state()), None)
        except StateUnavailable as failure:
            return _Reading([], failure)

    @property
    def has_read_state(self) -> bool:
        return "_reading" in vars(self)

    @property
    def state_failure(self) -> StateUnavailable | None:
        """Why the state could not be read. Everything below then takes it to be empty."""
        return self._reading.failure

    @property
    def objects(self) -> list[StoredObject]:
        return self._reading.objects

    @cached_property
    def addresses(self) -> list[Address]:
        """The addresses of the resource instances in the state."""
        return list(dict.fromkeys(stored.address for stored in self.objects))

    @cached_property
    def moves(self) -> Moves:
        return Moves(self.config.root, self.addresses)

    @cached_property
    def stored(self) -> Level:
        """The state alone, as the `state` commands see it."""
        return Level(self._evaluator, None, self.addresses)

    @cached_property
    def planned(self) -> Level:
        """The configuration and the state, as a plan sees them."""
        return Level(self._evaluator, self._evaluator.root, list(map(self.moves.after, self.addresses)))

    @cached_property
    def everything(self) -> Level:
        """The configuration and the state. An object that is about to move can be named at either end."""
        if not self.addresses:
            return self.configured
        both_ends = [*self.addresses, *self.moves.destinations.values()]
        return Level(self._evaluator, self._evaluator.root, both_ends)

    def may_be_resource_type(self, type_: str) -> bool:
        """Whether a provider here may have it. A provider's types start with its name."""
        return _first_word(type_) in self._provider_words

    @cached_property
    def _provider_words(self) -> set[str]:
        names = {"terraform"}
        for folder in self.config.folders:
            names |= local_names(folder)
        names.update(address[-1].name for address in self.addresses)
        # The lock still has a provider after its last object is gone, so a command that is run again reads the same.
        lock = read_provider_lock(self.world, self.config.root.folder.path)
        stored = map(stored_source, {stored.instance.provider for stored in self.objects})
        names.update(source.type for source in (*lock.entries, *stored) if source)
        return set(map(_first_word, names))


def _first_word(name: str) -> str:
    """Return the word that a provider's types start with: google-beta's start with google_."""
    return re.split(r"[_.-]", name, maxsplit=1)[0].lower()


def _stored_objects(state: State) -> list[StoredObject]:
    objects: list[StoredObject] = []
    for resource in state.resources:
        objects += map(StoredObject, resource.addresses, resource.instances)
    return objects
