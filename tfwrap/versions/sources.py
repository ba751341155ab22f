"""Where versions come from: the lists of them, a module's code, and the entries of the module lock."""

import glob
import os
from collections.abc import Hashable, Sequence
from functools import partial

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version, newest_first
from tfwrap.binaries.modules.fetching import Fetched, Getter, Package, fetch_packages, without_parameters
from tfwrap.binaries.modules.recording import Recorded, Recorder, uncached
from tfwrap.binaries.published import Published
from tfwrap.facts.lock import LockedModule, locked_modules
from tfwrap.facts.module_calls import CallReader
from tfwrap.facts.provider_installation import ProviderOrigin, origins_of
from tfwrap.facts.version_places import Form, allowed_by, version_of_tag
from tfwrap.language.module_source import SourceKind
from tfwrap.language.tree import Loader
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.project.choosing import choose_release
from tfwrap.project.ownership import own_module
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.session import Root
from tfwrap.rehearsal.variant import Variant
from tfwrap.versions.module_code import ModuleCode
from tfwrap.versions.subjects import ModuleSubject, Move, ProviderSubject, ReleaseSubject, Revision, Subject


class Sources:
    """Each question is put to a server once. A method raises FetchFailed if the server does not answer."""

    def __init__(self, rehearser: Rehearser) -> None:
        self._rehearser = rehearser
        self._session = rehearser.session
        self._world = rehearser.session.world
        self._loader = Loader(uncached(self._world))
        self._offered: dict[Tool, tuple[set[Version], str]] = {}
        self._published: dict[Tool, Published] = {}
        self._recorders: dict[Tool, Recorder] = {}
        self._fetched: dict[Package, Fetched] = {}
        self._code: dict[Hashable, ModuleCode] = {}
        self.running: dict[Root, Version] = {}  # the release of each root, as far as it was asked for

    def release_of(self, root: Root) -> Version:
        """Return the release that a root runs today."""
        if root not in self.running:
            self.running[root] = choose_release(self._session, root).version
        return self.running[root]

    def releases(self, root: Root) -> tuple[set[Version], str]:
        """Return the releases of a root's tool that can be had, and why, if only those on this machine can."""
        if root.tool not in self._offered:
            self._offered[root.tool] = self._session.releases(root).obtainable()
        return self._offered[root.tool]

    def versions(self, subject: Subject, limits: Sequence[str] = ()) -> list[Revision]:
        """Return the versions that meet these constraints, newest first; or for a branch, the commit that it is at."""
        if isinstance(subject, ReleaseSubject):
            offered, _ = self.releases(subject.root._replace(tool=subject.tool))
            return [each for each in newest_first(offered) if allowed_by(limits, each, Form.RELEASE_CONSTRAINT)]
        published = self._published_for(subject.root)
        if isinstance(subject, ProviderSubject):
            return list(published.providers(subject.source, self._origins(subject.root, subject.source), limits))
        assert isinstance(subject, ModuleSubject) and subject.source is not None
        if subject.source.kind is SourceKind.REGISTRY:
            return list(published.modules(subject.source, limits))
        if isinstance(subject.current, str):
            return list(filter(None, [published.head_of_branch(subject.source)]))
        return [each for each in published.tags(subject.source) if allowed_by(limits, each, Form.TAG)]

    def lists_every_version(self, provider: ProviderSubject) -> bool:
        """True if a provider's versions come from its registry. A mirror may have only some of them."""
        return any(origin.kind == "direct" for origin in self._origins(provider.root, provider.source))

    def checksums(self, root: Root, provider: ProviderSource, version: Version, platform: str) -> list[str]:
        return self._published_for(root).checksums(provider, self._origins(root, provider), version, platform)

    def code(self, module: ModuleSubject, version: Version) -> ModuleCode:
        """Download one version of a module, and read it. The modules that it calls are not fetched."""
        source = module.source
        assert source is not None
        package = Package(source.package, str(version))
        if source.kind is not SourceKind.REGISTRY:
            prefix, numbers = version_of_tag(source.ref) or ("", "")
            address = without_parameters(source.package, "ref")
            tag = prefix + ".".join(map(str, version.core[: numbers.count(".") + 1]))
            package = Package(f"{address}{'&' if '?' in address else '?'}ref={tag}")
        if package not in self._fetched:
            wanted = {package: f"{module.name} {version}"}
            self._fetched |= fetch_packages(self._getter(module.root), wanted, self._rehearser.pool.new_folder())
        fetched = self._fetched[package]
        pattern = os.path.normpath(os.path.join(fetched.inner_folder, source.subdirectory))
        inner = next(iter(glob.glob(pattern, root_dir=fetched.folder)), pattern)
        folder = self._loader.folder(module.root.tool, os.path.normpath(os.path.join(fetched.folder, inner)))
        call = module.call
        code = ModuleCode(self._loader, folder, call and call.block, call and call.scope.folder)
        return self._code.setdefault((module, version), code)

    def recorded(self, root: Root, variant: Variant, moves: Sequence[Move]) -> Recorded:
        """Return the module lock for a variant's files: the old one, with these moves and what follows from them."""
        wanted = dict(locked_modules(self._session.with_files(variant.files).world, root.directory))
        for move in moves:
            key = move.subject.key if isinstance(move.subject, ModuleSubject) else ""
            if key in wanted and isinstance(move.new, str):
                wanted[key] = LockedModule(wanted[key].source, commit=move.new)
            elif key in wanted and wanted[key].version:
                wanted[key] = LockedModule(wanted[key].source, str(move.new))
        if root.tool not in self._recorders:
            self._recorders[root.tool] = Recorder(self._getter(root), self._rehearser.pool.new_folder())
        return self._recorders[root.tool].record(self._call_reader(root, variant), wanted)

    def discard(self, subject: Subject, revision: Revision) -> None:
        """Delete a provider's package, which may be over a gigabyte. No trial may be running."""
        if isinstance(subject, ProviderSubject):
            self._rehearser.pool.providers.discard(subject.source, str(revision))

    def _call_reader(self, root: Root, variant: Variant) -> CallReader:
        session = self._session.with_overlay(variant.overlay)
        unit = session.unit(root)
        if unit is None or unit.source is None or unit.local_source:
            plan = self._rehearser.settings(root).plan("default")
            return CallReader(Loader(uncached(session.world)), own_module(session, root), plan)
        found = self._rehearser.install(root, variant)  # only Terragrunt can fetch this unit's module
        if found.installed is None:
            raise TfwrapError(f"{self._world.shown(root.directory)}: {found.failure}")
        loader = Loader(found.installed.view(session.world))
        return CallReader(loader, loader.folder(root.tool, found.installed.path(found.installed.working_folder)))

    def _published_for(self, root: Root) -> Published:
        if root.tool not in self._published:  # every release of a tool gets the same answers
            self._published[root.tool] = Published(self._getter(root), self._rehearser.pool.new_folder())
        return self._published[root.tool]

    def _origins(self, root: Root, provider: ProviderSource) -> list[ProviderOrigin]:
        folders = self._rehearser.settings(root).init("default").values("plugin-dir")
        return origins_of(self._world, root.tool, root.directory, provider, folders)

    def _getter(self, root: Root) -> Getter:
        pool = self._rehearser.pool
        program = self._rehearser.program(root, self.release_of(root))
        run = partial(pool.programs.run, seconds=self._rehearser.settings(root).seconds)
        return Getter(program.path, self._world.cwd, {**self._world.environ, "TMPDIR": pool.new_folder()}, run)
