"""What a root's own settings allow: the differences that a person has accepted, and having no state."""

from collections.abc import Sequence

from tfwrap.base.errors import UsageError
from tfwrap.facts.acceptances import Acceptance, read_acceptances
from tfwrap.facts.rehearsal_settings import read_rehearsal_settings
from tfwrap.project.roots import LIBRARY_FOLDERS, lies_under
from tfwrap.rehearsal.comparison import Comparison
from tfwrap.rehearsal.run_settings import RunSettings
from tfwrap.versions.subjects import SHORT_COMMIT, Move, Revision, numbered


class Leeway:
    def __init__(self, settings: RunSettings) -> None:
        """Raises UsageError if an [[accept]] entry has a mistake."""
        self.world = settings.world
        self._settings = settings
        self._entries = read_acceptances(self.world, settings.directory)
        self._is_stateless = read_rehearsal_settings(self.world, settings.directory).stateless

    def has_no_state(self, comparison: Comparison) -> bool:
        """True if the settings say so, or if the root is a module, an example or a test with no backend."""
        settings = self._settings
        is_empty_and_local = comparison.has_objects is False and not (settings.storage or settings.through_terragrunt)
        is_library = lies_under(self.world, settings.directory, LIBRARY_FOLDERS)
        return self._is_stateless or (is_library and (comparison.is_stateless or is_empty_and_local))

    def entries_for(self, moves: Sequence[Move]) -> list[Acceptance]:
        return [entry for entry, move in self._naming(moves) if self._reaches(entry, move)]

    def outgrown_by(self, moves: Sequence[Move]) -> list[Acceptance]:
        """Return the entries that are for one of these moves, and stop short of its version."""
        return [entry for entry, move in self._naming(moves) if not self._reaches(entry, move)]

    def _naming(self, moves: Sequence[Move]) -> list[tuple[Acceptance, Move]]:
        named = {
            name: [move for move in moves if move.subject.is_named(name)]
            for name in {each.move for each in self._entries}
        }
        return [(entry, move) for entry in self._entries for move in named[entry.move]]

    def _reaches(self, entry: Acceptance, move: Move) -> bool:
        if reaches(entry, move.new):
            return True
        if numbered(move.new) and not numbered(entry.up_to) and len(entry.up_to) < SHORT_COMMIT:
            raise UsageError(
                f"{self.world.shown(entry.path)}:{entry.line}: the [[accept]] entry for {entry.address} needs a "
                f'version in up_to, as in up_to = "{numbered(move.new)}"'
            )
        return False


def reaches(entry: Acceptance, revision: Revision) -> bool:
    """True if an entry holds for a move to this version. A commit or a constraint must be the one that it names."""
    limit, version = numbered(entry.up_to), numbered(revision)
    if limit and version:
        return version.core <= limit.core
    return entry.up_to in (str(revision), str(revision)[:SHORT_COMMIT])
