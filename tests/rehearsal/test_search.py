"""The search for the last good release."""

import pytest

from tfwrap.base.versions import Version
from tfwrap.rehearsal.search import newest_good

RELEASES = [Version(1, minor, patch) for minor in range(5, 16) for patch in range(8)]


@pytest.mark.parametrize("first_bad", range(len(RELEASES)))
def test_the_search_finds_the_boundary_in_few_trials(first_bad):
    tried = set()

    def is_good(version):
        tried.add(version)
        return version < RELEASES[first_bad]

    assert newest_good(RELEASES, is_good) == (RELEASES[first_bad - 1] if first_bad else None)
    assert RELEASES[first_bad] in tried | {RELEASES[-1]}
    assert len(tried) <= (8 if RELEASES[first_bad].patch else 5)


def test_a_fault_that_a_patch_fixed_does_not_end_the_search():
    assert newest_good(RELEASES, lambda version: version.patch > 3 and version.minor < 14) == Version(1, 13, 7)
