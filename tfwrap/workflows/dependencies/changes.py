"""The versions that a provider or a module could take, and the variant of a root that has it at one of them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from tfwrap.assessment.settings import run_settings
from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version
from tfwrap.binaries.modules.fetching import Getter
from tfwrap.binaries.modules.recording import Recorded, Recorder, uncached
from tfwrap.binaries.published import Published
from tfwrap.facts.lock import LOCK_FILE, LockedModule, locked_modules, read_lock_file
from tfwrap.facts.module_calls import CallReader
from tfwrap.facts.provider_installation import Origin, origins_of
from tfwrap.facts.version_places import Form, VersionPlace, allowed_by, edited_files
from tfwrap.language.module_source import ModuleSource, SourceKind
from tfwrap.language.second_opinion import still_parses
from tfwrap.language.tree import Loader
from tfwrap.objects.provider_lock import read_provider_lock
from tfwrap.project.session import Root, Session
from tfwrap.rehearsal.variant import NewFiles, NewProvider, Program, Variant
from tfwrap.workflows.dependencies.uses import Revision, Use, own_module
from tfwrap.workflows.rehearsing.rehearser import Rehearser

Moves = Mapping[Use, Revision]


class Dependencies:
    """Only one thread may use it. A method raises FetchFailed if a server does not answer."""

    def __init__(self, rehearser: Rehearser) -> None:
        self._rehearser = rehearser
        self._session = rehearser.session
        self._world = rehearser.session.world
        self._published: dict[object, Published] = {}
        self._recorders: dict[object, Recorder] = {}

    def revisions(self, use: Use, program: Program, limits: Sequence[str] = ()) -> Iterator[Revision]:
        """Yield the releases that meet these constraints, newest first; or for a branch, the commit that it is at."""
        published = self.published(use.root, program)
        if not isinstance(use.source, ModuleSource):
            yield from published.providers(use.source, self.origins(use), limits)
        elif use.source.kind is SourceKind.REGISTRY:
            yield from published.modules(use.source, limits)
        elif isinstance(use.current, str):
            yield from filter(None, [published.head_of_branch(use.source)])
        else:
            yield from (version for version in published.tags(use.source) if allowed_by(limits, version, Form.TAG))

    def published(self, root: Root, program: Program) -> Published:
        if program.tool not in self._published:  # every release of a tool gets the same answers
            self._published[program.tool] = Published(self._getter(root, program), self._rehearser.pool.new_folder())
        return self._published[program.tool]

    def origins(self, use: Use) -> list[Origin]:
        assert use.provider is not None
        settings = run_settings(self._session, use.root)
        folders = settings.init("default").values("plugin-dir")
        return origins_of(self._world, use.root.tool, use.root.directory, use.provider, folders)

    def _getter(self, root: Root, program: Program) -> Getter:
        pool = self._rehearser.pool
        run = partial(pool.programs.run, seconds=run_settings(self._session, root).seconds)
        return Getter(program.path, self._world.cwd, {**self._world.environ, "TMPDIR": pool.new_folder()}, run)

    def variant(self, start: Variant, root: Root, moves: Moves, *, exactly: bool = False) -> Variant:
        """Return `start` with these of the root's providers and modules moved. A range is widened if it must be.

        A range on a module that is not locked then gives its newest version, unless `exactly` has it replaced.
        """
        edited = self._edited(start)
        variant = start.changed_by(NewFiles(self.edits(start, moves, exactly=exactly)))
        has_lock = bool(read_provider_lock(edited.world, root.directory).entries)
        for use, revision in moves.items():
            if use.provider and (use.is_locked or exactly):
                variant = variant.changed_by(NewProvider(use.provider, str(revision)))
        if any(use.provider and not use.is_locked for use in moves) or not has_lock:
            variant = variant._replace(own_lock=True)  # the constraints decide, as on a fresh runner
        modules = [use for use in moves if use.provider is None]
        if any(not use.is_locked and not all(place.is_exact for place in use.places) for use in modules):
            variant = variant._replace(own_modules=True)  # a wider range still fits what the baseline installed
        if modules and locked_modules(edited.world, root.directory):
            path = f"{root.directory}/{LOCK_FILE}"
            lock = read_lock_file(edited.world, path)._replace(modules=self.recorded(variant, root, moves).modules)
            variant = variant.changed_by(NewFiles({os.path.realpath(path): lock.content()}))
        return variant

    def _edited(self, variant: Variant) -> Session:
        return self._session.with_overlay({path: data for path, data in variant.files.items() if data is not None})

    def edits(self, start: Variant, moves: Moves, *, exactly: bool = False) -> dict[str, bytes]:
        """Return the user's files that these moves change, bar the locks."""
        session = self._edited(start)
        places: list[VersionPlace] = []
        for use, revision in moves.items():
            for place in use.places:
                moved = place.moved(revision) if isinstance(revision, Version) else None
                if moved is None:
                    raise TfwrapError(f"{place.shown(self._world)} rules {use.name} {revision} out")
                is_floating = place.form is Form.MODULE_CONSTRAINT and not use.is_locked
                places.append(place._replace(value=str(revision), is_whole=True) if exactly and is_floating else moved)
        files = edited_files(session.world, places)
        for path, content in files.items():
            if not still_parses(session.world.read(path) or b"", content):
                raise TfwrapError(f"cannot change the version in {self._world.shown(path)}; change it by hand")
        return files

    def recorded(self, variant: Variant, root: Root, moves: Moves) -> Recorded:
        """Return the module lock for a variant's files: the old one, with these moves and what follows from them."""
        wanted = dict(locked_modules(self._edited(variant).world, root.directory))
        for use, revision in moves.items():
            if use.key in wanted and isinstance(revision, str):
                wanted[use.key] = LockedModule(wanted[use.key].source, commit=revision)
            elif use.key in wanted and wanted[use.key].version:
                wanted[use.key] = LockedModule(wanted[use.key].source, str(revision))
        if variant.program.tool not in self._recorders:
            getter = self._getter(root, variant.program)
            self._recorders[variant.program.tool] = Recorder(getter, self._rehearser.pool.new_folder())
        return self._recorders[variant.program.tool].record(self._reader(variant, root), wanted)

    def _reader(self, variant: Variant, root: Root) -> CallReader:
        session = self._edited(variant)
        settings = run_settings(self._session, root)
        unit = session.unit(root)
        if unit is None or unit.source is None or unit.local_source:
            return CallReader(Loader(uncached(session.world)), own_module(session, root), settings.plan("default"))
        # Only Terragrunt can fetch this unit's module.
        found = self._rehearser.install(settings, variant)
        if found.installed is None:
            raise TfwrapError(f"{self._world.shown(root.directory)}: {found.failure}")
        loader = Loader(found.installed.view(session.world))
        return CallReader(loader, loader.folder(root.tool, found.installed.path(found.installed.working_folder)))

    def discard(self, use: Use, revision: Revision) -> None:
        """Delete a provider's package, which may be over a gigabyte. No trial may be running."""
        if use.provider:
            self._rehearser.pool.providers.discard(use.provider, str(revision))
