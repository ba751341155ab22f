"""An address of a resource instance or an output, in which `[*]` stands for any one key."""

import re
from typing import NamedTuple

from tfwrap.objects.address import MAX_LENGTH, Address, Dialect, parse, spell, spell_key

ANY_KEY = "\0*"  # no real key is this
_STRING_OR_STAR = re.compile(r'"(?:[^"\\]|\\.)*"|\[\s*\*\s*\]')
_OUTPUT = re.compile(r"output\.[^\W\d][\w-]*")


class AddressPattern(NamedTuple):
    steps: Address  # an output is read as a resource of the type `output`

    @property
    def has_wildcard(self) -> bool:
        return any(step.key == ANY_KEY for step in self.steps)

    @property
    def is_output(self) -> bool:
        return _OUTPUT.fullmatch(spell(self.steps)) is not None

    def matches(self, address: Address) -> bool:
        if len(address) != len(self.steps):
            return False
        pairs = zip(self.steps, address, strict=True)
        return all(own == step or (step.key is not None and own == step.at(ANY_KEY)) for own, step in pairs)

    def __str__(self) -> str:
        return spell(self.steps).replace(spell_key(ANY_KEY), "[*]")


def parse_pattern(text: str) -> AddressPattern | None:
    """Parse one. None for anything else, such as the address of a module or of a data source."""
    keyed = _STRING_OR_STAR.sub(lambda found: found[0] if found[0].startswith('"') else spell_key(ANY_KEY), text)
    steps = parse(keyed, Dialect()) if len(text) <= MAX_LENGTH else None
    return AddressPattern(steps) if steps and steps[-1].kind == "resource" else None
