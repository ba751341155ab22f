"""How the evaluator asks for the values that a command gives to root variables."""

from collections.abc import Iterator
from typing import Any, Protocol


class GivenValues(Protocol):
    def given(self, name: str, *, structured: bool) -> Iterator[Any]:
        """Each value given for a variable, the one that wins first. `structured` ones are HCL, not strings."""
