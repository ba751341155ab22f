"""Finding where a run of releases turns from good to bad, in few trials."""

from collections.abc import Callable, Sequence

from tfwrap.base.versions import Version

IsGood = Callable[[Version], bool]


def last_good(releases: Sequence[Version], is_good: IsGood) -> int:
    """The last of `releases` is known to be bad. Gives the index of a good one before a bad one, or -1."""
    good, bad = -1, len(releases) - 1
    while bad - good > 1:
        middle = (good + bad) // 2
        if is_good(releases[middle]):
            good = middle
        else:
            bad = middle
    return good


def newest_good(releases: Sequence[Version], is_good: IsGood) -> Version | None:
    """`releases` are oldest first, and the newest is known to be bad. The one after the answer has been tried too.

    Each line is judged by its last patch, so that a fault which a patch has fixed does not end the search early.
    """
    last_patches = list({version.line: version for version in releases}.values())
    good_line = last_good(last_patches, is_good)
    best = last_patches[good_line] if good_line >= 0 else None
    bad_line = last_patches[good_line + 1].line
    first, *later = (version for version in releases if version.line == bad_line)
    # A deliberate change comes with a line's first release, which is the usual case.
    if not later or not is_good(first):
        return best
    return [first, *later][last_good(later, is_good) + 1]
