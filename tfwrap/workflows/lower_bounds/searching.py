"""Finding the oldest version of one subject that passes, in few trials."""

from collections.abc import Callable, Sequence

from tfwrap.assessment.search.pivots import last_good
from tfwrap.base.versions import Version
from tfwrap.rehearsal.failures import Failure
from tfwrap.workflows.lower_bounds.trials import is_about_the_code

_MOST_SKIPPED = 5  # after so many versions that cannot be run, the others are likely to share the cause


class BoundSearch:
    """`versions` has the oldest first, and its last is known to pass."""

    def __init__(
        self,
        versions: Sequence[Version],
        failure_on: Callable[[Version], Failure | None],
        discard: Callable[[Version], None],
    ) -> None:
        self._versions = versions
        self._failure_on = failure_on
        self._discard = discard
        self.failures: dict[Version, Failure | None] = {versions[-1]: None}

    @property
    def oldest_passing(self) -> Version:
        return min(version for version, failure in self.failures.items() if failure is None)

    @property
    def newest_failing(self) -> Version | None:
        failing = [version for version, failure in self.failures.items() if failure and is_about_the_code(failure)]
        return max((version for version in failing if version < self.oldest_passing), default=None)

    @property
    def skipped(self) -> dict[Version, Failure]:
        """The versions that could not be run, and that might be the oldest to pass."""
        return {version: failure for version in self._in_doubt() if (failure := self.failures.get(version))}

    @property
    def has_given_up(self) -> bool:
        """True if some version fails, and the search could not come near to the oldest that passes."""
        return bool(self.newest_failing and self._untried())

    def run(self, guess: Version | None = None) -> None:
        """Try the oldest, then the guess and the one before it, and then bisect."""
        if self._passes(self._versions[0]):
            return
        if guess and guess in self._in_doubt() and self._passes(guess):
            self._passes(self._versions[self._versions.index(guess) - 1])
        # A bisection takes a version that cannot be run for one that fails, so the next looks below it.
        while self._untried() and len(self.skipped) < _MOST_SKIPPED:
            self._bisect()

    def _bisect(self) -> None:
        newest_first = [*reversed(self._untried()), self._versions[0]]
        last_good(newest_first, self._passes)

    def _in_doubt(self) -> list[Version]:
        failing, passing = self.newest_failing, self.oldest_passing
        return [each for each in self._versions if each < passing and (failing is None or each > failing)]

    def _untried(self) -> list[Version]:
        return [version for version in self._in_doubt() if version not in self.failures]

    def _passes(self, version: Version) -> bool:
        if version not in self.failures:
            self.failures[version] = self._failure_on(version)
            # The ends and the answer are kept, as the next module is likely to ask for them.
            kept = {self._versions[0], self._versions[-1], self.oldest_passing, self.newest_failing}
            for tried in self.failures.keys() - kept:
                self._discard(tried)
        return self.failures[version] is None
