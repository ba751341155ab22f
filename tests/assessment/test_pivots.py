import itertools
import random

import pytest

from tfwrap.assessment.search.pivots import MOST_TRIED, next_to_try
from tfwrap.base.versions import Version


def search(versions, faults_of):
    """The index of the newest version that was found to agree, and how many were tried."""
    tried = {}
    while version := next_to_try(versions, tried, MOST_TRIED - len(tried)):
        assert version not in tried
        tried[version] = frozenset(faults_of(versions.index(version)))
    return max((versions.index(each) for each, faults in tried.items() if not faults), default=-1), len(tried)


def history(seed, count):
    chance = random.Random(seed)
    weights = [chance.random() / 5, chance.random(), chance.random()]
    versions = [Version(1, 0, 0)]
    while len(versions) < count:
        major, minor, patch = versions[-1].core
        steps = Version(major + 1, 0, 0), Version(major, minor + 1, 0), Version(major, minor, patch + 1)
        versions += chance.choices(steps, weights)
    return versions


def test_a_newest_version_that_agrees_is_the_only_one_tried():
    assert search(history(0, 100), lambda _: ()) == (99, 1)


@pytest.mark.parametrize("seed", range(5))
def test_the_start_of_a_fault_among_100_versions_is_found_in_eight_tries(seed):
    versions = history(seed, 100)
    for first_bad in range(100):
        assert search(versions, lambda index, start=first_bad: "x" * (index >= start))[0] == first_bad - 1


def test_in_a_short_list_no_pattern_of_faults_hides_a_good_version():
    versions = history(1, MOST_TRIED)
    for pattern in itertools.product(("", "x"), repeat=MOST_TRIED):
        newest_good = max((index for index, fault in enumerate(pattern) if not fault), default=-1)
        assert search(versions, pattern.__getitem__)[0] == newest_good


@pytest.mark.parametrize("seed", range(5))
def test_in_a_long_list_one_bad_version_does_not_hide_the_mended_ones(seed):
    versions = history(seed, 100)
    for lone in range(80):  # nearer to the lasting fault, the tries may run out a few versions early
        found, _ = search(versions, lambda index, lone=lone: "x" if index >= 90 else "y" * (index == lone))
        assert found > lone


def test_faults_that_all_differ_still_leave_tries_for_a_move():
    found, _ = search(history(0, 100), lambda index: [index] * (index >= 20))
    assert 17 <= found < 20


RELEASES = [Version(1, minor, patch) for minor in range(5, 16) for patch in range(8)]


def bisected(is_good):
    """Whether each release that the search tries is good."""
    tried = {}
    while version := next_to_try(RELEASES, tried, 64, Version(1, 4, 7), only_bisect=True):
        tried[version] = frozenset() if is_good(version) else frozenset(["bad"])
    return {version: not faults for version, faults in tried.items()}


@pytest.mark.parametrize("first_bad", range(len(RELEASES)))
def test_the_search_of_releases_finds_the_boundary_in_few_trials(first_bad):
    tried = bisected(lambda version: version < RELEASES[first_bad])
    assert max(filter(tried.get, tried), default=None) == (RELEASES[first_bad - 1] if first_bad else None)
    assert RELEASES[first_bad] in tried
    assert len(tried.keys() - {RELEASES[-1]}) <= (8 if RELEASES[first_bad].patch else 5)


def test_a_fault_that_a_patch_fixed_does_not_end_the_search():
    tried = bisected(lambda version: version.patch > 3 and version.minor < 14)
    assert max(filter(tried.get, tried)) == Version(1, 13, 7)
