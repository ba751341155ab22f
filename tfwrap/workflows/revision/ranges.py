"""Whether two sets of constraints make a fresh `init` take the same version, with no registry to ask."""

from collections.abc import Sequence

from tfwrap.base.versions import Term, Version

_LARGE = 10**9  # no part of a version is this large


def take_the_same(old: Sequence[Term], new: Sequence[Term]) -> bool:
    """`init` takes the newest version that is allowed, so a higher or a further lower bound moves nothing."""
    if _singled_out(old) != _singled_out(new):
        return False
    probes = {Version(_LARGE, 0, 0)}
    for major, minor, patch in (term.version.core for term in (*old, *new)):
        probes |= {Version(major, minor, patch), Version(major, minor, patch - 1)}
        probes |= {Version(major, minor, _LARGE), Version(major, minor - 1, _LARGE)}
        probes |= {Version(major, _LARGE, _LARGE), Version(major - 1, _LARGE, _LARGE)}
    published = [probe for probe in probes if min(probe.core) >= 0]
    return _newest(old, published) == _newest(new, published)


def _singled_out(terms: Sequence[Term]) -> set[tuple[str, Version, str]]:
    """Return the exclusions and the prereleases. Any of them may be the newest that is published."""
    return {(term.operator, term.version, term.pre) for term in terms if term.operator == "!=" or term.pre}


def _newest(terms: Sequence[Term], versions: Sequence[Version]) -> Version | None:
    return max((version for version in versions if all(term.allows(version) for term in terms)), default=None)
