"""What differs between the two sides of a rehearsal, as values."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.objects.provider_source import ProviderSource


class Program(NamedTuple):
    tool: Tool
    version: Version
    path: str


class Variant(NamedTuple):
    """One way to run a root. What it does not name is as in the checkout, or as the baseline installed it.

    A module whose call the files have changed is fetched anew, and the others are the baseline's.
    """

    program: Program
    files: Mapping[str, bytes | None] = {}  # by real path; None deletes the file
    # The providers that are not the baseline's. None takes what this variant's own lock and constraints say.
    providers: Mapping[ProviderSource, str | None] = {}
    moving_units: frozenset[str] = frozenset()  # Terragrunt dependencies that run this program, and not their own
    own_lock: bool = False  # its own provider lock is used as it is, or none, and nothing of the baseline's
    own_modules: bool = False  # it fetches every module as a fresh checkout would

    def with_files(self, files: Mapping[str, bytes | None]) -> "Variant":
        return self._replace(files={**self.files, **files})

    @property
    def key(self) -> Hashable:
        """What tells it from another variant."""
        return self.program, frozenset(self.files.items()), frozenset(self.providers.items()), *self[3:]

    @property
    def overlay(self) -> dict[str, bytes]:
        """The files that it writes, as a world takes them. Those that it deletes are left out."""
        return {path: content for path, content in self.files.items() if content is not None}
