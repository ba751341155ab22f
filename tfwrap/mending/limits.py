"""Which files a fix may change."""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property, lru_cache

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import is_under
from tfwrap.base.versions import Version
from tfwrap.base.world import repository_top
from tfwrap.objects.provider_constraints import constraints_in
from tfwrap.project.choosing import predict_release
from tfwrap.project.ownership import is_fetched
from tfwrap.project.roots import roots_under
from tfwrap.project.session import Root, Session
from tfwrap.rules.context import Context
from tfwrap.rules.dependencies import Dependency, Versions
from tfwrap.rules.engine import Engine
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
        self._sharing: dict[str, list[Root]] = {}

    def permitted_fix(self, context: Context, finding: Finding, version: Version, moves: Versions | None = None) -> Fix:
        """Return the fix for a finding, or raise NoFix if there is none or it may not be made.

        `moves` are the providers' versions that this root and those that move with it are about to have.
        """
        if finding.hit.place:
            self._check_own(finding.hit.place.file.path)
        fix = make_fix(context, finding, version)
        if self._moving_with is not None and "releases" in finding.rule.fix:
            self._check_other_releases(fix)
        if self._moving_with is not None and finding.dependency and "providers" in finding.rule.fix:
            self._check_other_providers(fix, finding.dependency, moves)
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

    def _check_other_releases(self, fix: Fix) -> None:
        for other in self._roots_sharing(fix, exempt=self._moving_with or ()):
            with suppress(TfwrapError):
                version = predict_release(self._session, other).version
                if not suits(fix.finding.rule.fix, other.tool, version):
                    raise self._in_the_way(other, str(version))

    def _check_other_providers(self, fix: Fix, provider: Dependency, moves: Versions | None) -> None:
        is_moving = moves is not None and provider.provider in moves.providers
        for other in self._roots_sharing(fix, exempt=(self._moving_with or ()) if is_moving else ()):
            with suppress(TfwrapError):
                theirs = provider._replace(version=_provider_version(self._session.engine(other), provider))
                if theirs.version and not theirs.accepts_fix(fix.finding.rule):
                    raise self._in_the_way(other, str(theirs))

    def _in_the_way(self, other: Root, version: str) -> NoFix:
        name = self._session.world.shown(other.directory)
        return NoFix(f"{name} shares this file, and runs on {version}, which lacks the new form")

    def _roots_sharing(self, fix: Fix, exempt: Collection[Root]) -> list[Root]:
        path = os.path.realpath(fix.file.path)
        if path not in self._sharing:
            others = [other for other in _roots_in(self._session, self._project) if other != self._root]
            self._sharing[path] = [other for other in others if path in _files_of(self._session, other)]
        return [other for other in self._sharing[path] if other not in exempt]


def _provider_version(engine: Engine, provider: Dependency) -> Version | None:
    """Return the version that a root has locked, or else the newest known one that its constraints allow."""
    for locked in engine.dependencies.providers:
        if locked.source == provider.source:
            return locked.version
    written = [each for folder in engine.context.config.folders for each in constraints_in(folder)]
    constraints = [each for each in written if str(each.source.short) == provider.source]
    known = engine.catalogue.versions_of(provider.source)
    return next((version for version in known if all(each.allows(version) for each in constraints)), None)


@lru_cache(maxsize=1024)
def _files_of(session: Session, root: Root) -> set[str]:
    """Return the real paths of a root's configuration files, as roots may share one through a link."""
    try:
        folders = session.configuration(root).folders
    except TfwrapError:
        return set()
    return {os.path.realpath(file.path) for folder in folders for file in folder.files}


@lru_cache(maxsize=4)
def _roots_in(session: Session, project: str) -> list[Root]:
    return roots_under(session, [project], None)
