"""How the evaluator asks for the values that a command gives to root variables."""

from collections.abc import Iterator
from typing import Protocol

from tfwrap.language.values import Value


class GivenValues(Protocol):
    def gives(self, name: str) -> bool:
        """Whether a variable is given a value, or may be. This reads no value."""

    def given(self, name: str, *, structured: bool) -> Iterator[Value]:
        """Each value given for a variable, the one that wins first. `structured` ones are HCL, not strings."""

    def workspace(self) -> Value:
        """The name of the selected workspace."""
