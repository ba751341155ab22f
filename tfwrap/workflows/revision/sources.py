"""Telling the version in a module's address from the rest of it."""

import re

SHORT_COMMIT = 12
VERSION_TEXT = r"v?\d+(?:\.\d+)+(?:-(?:alpha|beta|rc|pre)[.\d]*)?|\b[0-9a-f]{7,64}\b|\bv\d+\b"
_IN_QUERY = r"[?&](?:ref|rev|version|tag|digest|checksum)=([^&]+?)(?=&|//|$)"


def revision_in(source: str) -> str:
    """Return what an address asks for, to show: its `ref` or the like, or the version in an archive's name."""
    asked = re.search(_IN_QUERY, source)
    if asked:
        return asked.group(1)[:SHORT_COMMIT] if re.fullmatch(r"[0-9a-f]{40,}", asked.group(1)) else asked.group(1)
    return next(reversed(re.findall(VERSION_TEXT, _path_of(source))), "")


def package_of(source: str) -> str:
    """Return an address without what may be a version."""
    return re.sub(VERSION_TEXT, "", source.partition("?")[0])


def is_another_version(old: str, new: str) -> bool:
    """False if only the place has changed: the host, the protocol, a fork, or the folder in the package."""
    return _versions_in(old) != _versions_in(new)


def _versions_in(source: str) -> list[str]:
    return re.findall(_IN_QUERY, source) or re.findall(VERSION_TEXT, _path_of(source))


def _path_of(source: str) -> str:
    """Return the package's path. A host may be all digits, and a folder in the package may be named v2."""
    without_host = re.sub(r"^.*?://[^/]*", "", source.partition("?")[0])
    return without_host.partition("//")[0]
