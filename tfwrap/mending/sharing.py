"""Which files a root reads, and so which other roots an edit to one of them would reach."""

import os
from collections.abc import Iterator, Mapping

from tfwrap.assessment.search.groups import connected
from tfwrap.base.errors import TfwrapError
from tfwrap.facts.terragrunt_stack import is_stack, template_folders
from tfwrap.project.git import configured_folders
from tfwrap.project.ownership import own_folders, surroundings
from tfwrap.project.roots import roots_to_run
from tfwrap.project.session import Root, Session

Fixes = frozenset[tuple[str, bytes]]  # edited files, by real path


class Sharing:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._paths: dict[Root, set[str]] = {}
        self._company: dict[Root, list[Root]] = {}

    def company(self, root: Root) -> list[Root]:
        """Return the roots that share a file with this one, directly or through one another."""
        if root not in self._company:
            world = self._session.world
            top = surroundings(world, root.directory)
            near = roots_to_run(self._session, [top], None, configured_folders(world, top))
            others = [each for each in near if each.directory != root.directory]
            for roots in connected([root, *others], self._paths_if_readable):
                for each in roots:
                    self._company[each] = [other for other in roots if other != each]
        return self._company[root]

    def read_by(self, root: Root, files: Mapping[str, bytes]) -> Fixes:
        """Return those of the edited files that a root reads."""
        read = self._paths_of(root) if files else set()
        return frozenset((path, files[path]) for path in files if path in read or os.path.dirname(path) in read)

    def _paths_if_readable(self, root: Root) -> set[str]:
        try:
            return self._paths_of(root)
        except TfwrapError:
            return set()

    def _paths_of(self, root: Root) -> set[str]:
        if root not in self._paths:
            self._paths[root] = set(self._walk(root))
        return self._paths[root]

    def _walk(self, root: Root) -> Iterator[str]:
        """Yield the real paths of a root's own folders, and of the files elsewhere that it links to or includes."""
        world = self._session.world
        yield root.directory
        for template in template_folders(world, [root.directory]) if is_stack(world, root.directory) else ():
            yield from [template] if is_stack(world, template) else self._walk(root._replace(directory=template))
        for folder in own_folders(self._session, root):
            yield folder.path
            yield from (os.path.realpath(file.path) for file in folder.files)
        if unit := self._session.unit(root):
            yield from map(os.path.realpath, unit.files.paths)
