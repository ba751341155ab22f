"""Which files a fix may change."""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property, lru_cache

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import is_under
from tfwrap.base.versions import Version
from tfwrap.base.world import repository_top
from tfwrap.project.choosing import predict_release
from tfwrap.project.ownership import is_fetched
from tfwrap.project.roots import roots_under
from tfwrap.project.session import Root, Session
from tfwrap.rules.context import Context
from tfwrap.rules.fixes.making import Fix, make_fix, suits
from tfwrap.rules.fixes.site import NoFix
from tfwrap.rules.rule import Finding


class Limits:
    def __init__(self, session: Session, root: Root, moving_with: Collection[Root] | None = None) -> None:
        """Limit one root's fixes. With `moving_with`, each must also suit the other roots that share its file."""
        self._session = session
        self._root = root
        self._moving_with = moving_with
        self._own_files: set[str] = set()

    def permitted_fix(self, context: Context, finding: Finding, version: Version) -> Fix:
        """Return the fix for a finding, or raise NoFix if there is none or it may not be made."""
        if finding.hit.place:
            self._check_own(finding.hit.place.file.path)
        fix = make_fix(context, finding, version)
        if self._moving_with is not None and "releases" in finding.rule.fix:
            self._check_other_roots(fix)
        return fix

    @cached_property
    def _project(self) -> str:
        """The repository. Outside one, the working directory if the root is under it, else the root."""
        directory, cwd = self._root.directory, os.path.realpath(self._session.world.cwd)
        return repository_top(directory) or (cwd if is_under(directory, cwd) else directory)

    def refusal(self, path: str) -> str:
        """Return why a file may not be edited. Empty if it may."""
        try:
            self._check_own(path)
        except NoFix as refusal:
            return str(refusal)
        return ""

    def _check_own(self, path: str) -> None:
        if path in self._own_files:
            return
        real = os.path.realpath(path)
        if any(is_fetched(self._session.world, self._root, each) for each in (path, real)):
            raise NoFix("it is in a module that was fetched, so change that at its source")
        in_same_repository = repository_top(os.path.dirname(real)) == repository_top(self._project)
        if not is_under(real, self._project) or not in_same_repository:
            raise NoFix("the file is outside this project")
        if not os.access(real, os.W_OK):
            raise NoFix("the file is read-only")
        self._own_files.add(path)

    def _check_other_roots(self, fix: Fix) -> None:
        folder = os.path.dirname(os.path.realpath(fix.file.path))
        for other in _roots_in(self._session, self._project):
            if other == self._root or other in (self._moving_with or ()):
                continue
            with suppress(TfwrapError):
                if any(each.path == folder for each in self._session.configuration(other).folders):
                    version = predict_release(self._session, other).version
                    if not suits(fix.finding.rule.fix, other.tool, version):
                        name = self._session.world.shown(other.directory)
                        raise NoFix(f"{name} shares this file, and runs on {version}, which lacks the new form")


@lru_cache(maxsize=4)
def _roots_in(session: Session, project: str) -> list[Root]:
    return roots_under(session, [project], None)
