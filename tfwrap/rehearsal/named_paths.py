"""Finding the files and folders that a root names, so that a copy holds them wherever they are.

Any text that reads as a relative path counts if that path exists. One too many costs only a little copying, and one
that is missed has a placeholder, which a plan cannot use unnoticed.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from tfwrap.base.files import is_under
from tfwrap.base.tools import OPENTOFU
from tfwrap.base.world import upwards
from tfwrap.facts.terragrunt_stack import STACK_FOLDER
from tfwrap.rehearsal.data_folder import DATA_FOLDER, LOCAL_STATES
from tfwrap.rehearsal.listings import Listings

_OF_TERRAGRUNT = (".hcl", ".hcl.json")
_CONFIGURATION = (*OPENTOFU.suffixes, *_OF_TERRAGRUNT, ".tfvars", ".tfvars.json")
_MAY_NAME_OTHERS = (*_CONFIGURATION, ".tfbackend", ".json", ".yaml", ".yml", ".sh")
_FOUND_IN_THE_ROOT = (*LOCAL_STATES, DATA_FOLDER, STACK_FOLDER, "terraform.d")
_FOUND_UPWARDS = (*_OF_TERRAGRUNT, "-version", ".tool-versions", ".toml")  # by Terragrunt, or by a version manager
_MOST_BYTES = 2**20
_PATHS = (
    r'(?<=")(?P<path>[^"\n${}%*]+)(?P<cut>[$%*]?)',  # a string, as far as it is plain
    r'(?P<after>path\.\w+)?\}(?P<path>/[^"\n${}%*]+)(?P<cut>[$%*]?)',  # what follows an interpolation
    r"""(?<![\w./}])(?P<path>\.\./[^\s"'${}%*,;)\]]*)(?P<cut>[$%*]?)""",  # a word in a command or in YAML
)


class _Start(Enum):
    HERE = auto()  # the root, or the folder of the file that has the text
    ABOVE = auto()  # or any folder above those, as for `find_in_parent_folders()` or `get_repo_root()`


class _Reference(NamedTuple):
    path: str
    start: _Start
    is_prefix: bool  # the rest of it is computed, or is a pattern


class NamedPaths:
    """For the roots of one repository. It is not for two threads at once."""

    def __init__(self, listings: Listings, top: str) -> None:
        self._listings = listings
        self._top = top
        self._references: dict[str, set[_Reference]] = {}
        self._named: dict[tuple[str, ...], list[str]] = {}

    def of(self, root: str, texts: Mapping[str, bytes], words: Sequence[str]) -> list[str]:
        """`texts` are files that a run has beside those on disk. `words` are its flags and its variables' values."""
        values = {word.rpartition("=")[2] for word in words}
        given = {_Reference(value, _Start.HERE, False) for value in values if not os.path.isabs(value)}
        given |= _references_in("\n".join(words), of_terragrunt=False)
        first = set(self._resolved(given, root, root))
        for path, text in texts.items():
            if path.endswith(_MAY_NAME_OTHERS):
                references = _references_in(os.fsdecode(text), of_terragrunt=path.endswith(_OF_TERRAGRUNT))
                first.update(self._resolved(references, os.path.dirname(path), root))
        key = (root, *sorted(first))
        if key not in self._named:
            self._named[key] = self._followed([*self._found_unasked(root), *sorted(first)], root)
        return self._named[key]

    def _followed(self, pending: list[str], root: str) -> list[str]:
        """Return those of these paths that exist, and all that they name in turn."""
        named: dict[str, None] = {}
        for path in pending:
            if path not in named and os.path.exists(path):
                named[path] = None
                pending += self._named_by(os.path.realpath(path), root)
        return list(named)

    def _found_unasked(self, root: str) -> Iterator[str]:
        for name, entry in self._listings.of(root).items():
            if name in _FOUND_IN_THE_ROOT or not os.path.isdir(entry.path):
                yield entry.path
        for folder in upwards(os.path.dirname(root)):
            entries = self._listings.of(folder).values()
            yield from (each.path for each in entries if each.name.endswith(_FOUND_UPWARDS) and os.path.isfile(each))

    def _named_by(self, path: str, root: str) -> Iterable[str]:
        if os.path.isdir(path):
            return [entry.path for entry in self._listings.of(path).values() if entry.name.endswith(_CONFIGURATION)]
        if not path.endswith(_MAY_NAME_OTHERS):
            return []
        if path not in self._references:
            self._references[path] = _references_in(_text_of(path), of_terragrunt=path.endswith(_OF_TERRAGRUNT))
        return self._resolved(self._references[path], os.path.dirname(path), root)

    def _resolved(self, references: Iterable[_Reference], folder: str, root: str) -> list[str]:
        starts = {_Start.HERE: {folder, root}, _Start.ABOVE: {*upwards(folder), *upwards(root)}}
        found = []
        for reference in references:
            first, slash, _ = reference.path.lstrip("/").partition("/")
            is_only_a_prefix = reference.is_prefix and not slash
            for start in starts[reference.start]:
                if is_only_a_prefix or first in (".", "..") or first in self._listings.of(start):
                    found += self._paths(reference, start, is_near=start in (folder, root))
        return sorted(found)

    def _paths(self, reference: _Reference, start: str, *, is_near: bool) -> list[str]:
        path = os.path.normpath(os.path.join(start, reference.path.lstrip("/")))
        if not is_near and not is_under(start, self._top):  # above the repository, only a file is looked for
            return [path] if os.path.isfile(path) else []
        if reference.is_prefix and not reference.path.endswith("/"):
            folder, prefix = os.path.split(path)
            return [entry.path for name, entry in self._listings.of(folder).items() if name.startswith(prefix)]
        package, is_in_package, _ = reference.path.partition("//")
        if is_in_package and os.path.exists(path):  # Terragrunt copies all that is before the two slashes
            return [path, os.path.normpath(os.path.join(start, package.lstrip("/")))]
        return [path]


def _references_in(text: str, *, of_terragrunt: bool) -> set[_Reference]:
    references = set()
    for pattern in _PATHS:
        for match in re.finditer(pattern, text):
            path = match["path"]
            if "after" in match.re.groupindex:
                start = _Start.HERE if match["after"] else _Start.ABOVE
            elif os.path.isabs(path):  # it leads to the real file, whatever the copy holds
                continue
            else:
                start = _Start.ABOVE if of_terragrunt and not path.startswith("..") else _Start.HERE
            references.add(_Reference(path.replace("\0", ""), start, bool(match["cut"])))
    return references


def _text_of(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read(_MOST_BYTES))
    except OSError:
        return ""
