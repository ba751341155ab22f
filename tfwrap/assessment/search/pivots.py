"""Choosing which version to try next, to find the newest that agrees in few downloads."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from itertools import pairwise
from typing import NamedTuple

from tfwrap.base.versions import Version

MOST_TRIED = 8  # with the current version, nine packages
_Wrong = AbstractSet[Hashable]  # the faults of a version that was tried; there are none if it agrees


class _Gap(NamedTuple):
    """Versions that were not tried, between two that were."""

    start: int
    end: int  # the index of the version above, which is bad
    below: _Wrong  # of the version below
    above: _Wrong


def next_to_try(
    versions: Sequence[Version],
    tried: Mapping[Version, _Wrong],
    tries_left: int,
    current: Version | None = None,
    *,
    only_bisect: bool = False,
) -> Version | None:
    """Return the version whose trial says the most, or None if the search is over. `versions` are oldest first.

    Bisection finds a good version before a bad one, and would miss a mended one after that. So the tries that it
    leaves go to the versions between the bad ones, and a short list is tried in full.
    """
    if not versions or tries_left <= 0:
        return None
    if versions[-1] not in tried:
        return versions[-1]
    gaps = _gaps_above_the_best(versions, tried)
    bisected = [gap for gap in gaps if not gap.below]
    between_bad = [] if only_bisect else [gap for gap in gaps if gap.below]
    # A fault that no other version shows has been mended, and the versions after it are likely to be good.
    after_mend = [gap for gap in between_bad if sum(bool(gap.below & faults) for faults in tried.values()) == 1]
    if any((gap.end - gap.start).bit_length() > tries_left for gap in bisected):
        after_mend = []  # a move that is sure comes first
    between_bad.sort(key=lambda gap: (not gap.below & gap.above, gap.end - gap.start, gap.end), reverse=True)
    for gap in (*after_mend[-1:], *bisected, *between_bad):
        return versions[_pivot(versions, gap, tries_left, current)]
    return None


def _gaps_above_the_best(versions: Sequence[Version], tried: Mapping[Version, _Wrong]) -> list[_Gap]:
    known: list[tuple[int, _Wrong]] = [(-1, frozenset())]
    for index, version in enumerate(versions):
        if version in tried:
            known = [*known, (index, tried[version])] if tried[version] else [(index, tried[version])]
    gaps = [_Gap(low + 1, high, below, above) for (low, below), (high, above) in pairwise(known)]
    return [gap for gap in gaps if gap.start < gap.end]


def _pivot(versions: Sequence[Version], gap: _Gap, tries_left: int, current: Version | None) -> int:
    """Return a version near the middle, such that the other tries can settle either side.

    The last version of a major or a minor is preferred, as it has that line's mends. Within one line the first is,
    as a deliberate change comes with it.
    """
    middle = (gap.start + gap.end) // 2
    settled = 2 ** (tries_left - 1) - 1
    safe = [index for index in range(gap.start, gap.end) if max(index - gap.start, gap.end - index - 1) <= settled]
    first, bad = versions[gap.start], versions[gap.end]
    good = None if gap.below else versions[gap.start - 1] if gap.start else current
    opens_line = good and ((good.major < first.major == bad.major) or (good.line < first.line == bad.line))
    if opens_line and gap.start in safe:
        return gap.start

    def merit(index: int) -> tuple[bool, bool, int]:
        version, following = versions[index], versions[index + 1]
        return version.major != following.major, version.line != following.line, -abs(index - middle)

    return max(safe, key=merit, default=middle)


def last_good(versions: Sequence[Version], is_good: Callable[[Version], bool]) -> int:
    """Return the index of a good version before a bad one, or -1. The last of `versions` is known to be bad."""
    good, bad = -1, len(versions) - 1
    while bad - good > 1:
        middle = (good + bad) // 2
        if is_good(versions[middle]):
            good = middle
        else:
            bad = middle
    return good
