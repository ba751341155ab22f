"""Applying moves: the files that they write, and the variant of a root that runs with them."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from tfwrap.base.edited_world import Files
from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version
from tfwrap.facts.lock import LOCK_FILE, locked_modules, read_lock_file
from tfwrap.facts.state_formats import Release
from tfwrap.facts.version_places import Form, VersionPlace
from tfwrap.language.second_opinion import still_parses
from tfwrap.objects.provider_lock import read_provider_lock
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.session import Root, Session
from tfwrap.rehearsal.variant import Variant
from tfwrap.versions.dependencies import read_dependencies
from tfwrap.versions.release_files import PinLayout, release_files
from tfwrap.versions.releases import read_release
from tfwrap.versions.rewrites import Rewrite, edit_of, replacing, rewritten_files
from tfwrap.versions.sources import Sources
from tfwrap.versions.subjects import ModuleSubject, Move, ProviderSubject, ReleaseSubject, Subject, WrittenMove


class Editor:
    """Nothing is written here. What is rehearsed and what `upgrade` then writes both come from `files`."""

    def __init__(self, rehearser: Rehearser, layout: PinLayout | None = None, *, exactly: bool = False) -> None:
        """With `exactly`, a range that nothing locks is replaced by the version, and is not just widened."""
        self.sources = Sources(rehearser)
        self.layout = layout or PinLayout()
        self._rehearser = rehearser
        self._session = rehearser.session
        self._exactly = exactly
        self._files: dict[Hashable, Files] = {}

    def places(self, subject: Subject, layout: PinLayout | None = None) -> Sequence[VersionPlace]:
        """Return the places that must allow a subject's new version."""
        return (layout or self.layout).places(subject) if isinstance(subject, ReleaseSubject) else subject.places

    def release(self, root: Root, moves: Sequence[Move], undone: Sequence[Rewrite] = ()) -> Release:
        """Return the release that a root runs with these moves."""
        for move in moves:
            if isinstance(move.subject, ReleaseSubject) and move.subject.root == root and isinstance(move.new, Version):
                return Release(move.subject.tool, move.new)
        earlier = next((rewrite.release for rewrite in undone if rewrite.release), None)
        return earlier or Release(root.tool, self.sources.release_of(root))

    def files(
        self,
        moves: Sequence[Move],
        undone: Sequence[Rewrite] = (),
        fixes: Files | None = None,
        layout: PinLayout | None = None,
    ) -> Files:
        """Return the files with these fixes and moves, bar the module lock and the provider lock.

        `undone` takes back moves that are written already.
        """
        fixes, layout = fixes or {}, layout or self.layout
        key = tuple(moves), tuple(map(id, undone)), frozenset(fixes.items()), layout
        if key not in self._files:
            self._files[key] = self._edited(
                [move for move in moves if not isinstance(move, WrittenMove)], undone, fixes, layout
            )
        return self._files[key]

    def _edited(self, moves: Sequence[Move], undone: Sequence[Rewrite], fixes: Files, layout: PinLayout) -> Files:
        session = self._session.with_files(fixes)
        rewrites = [self._rewrite(session, self._after_fixes(session, move, fixes), layout) for move in moves]
        edited = rewritten_files(session.world, [*rewrites, *undone])
        for path, content in edited.items():
            is_code = path.endswith((".tf", ".tofu", ".hcl", ".tfvars", ".json"))
            if is_code and content and not undone and not still_parses(session.world.read(path) or b"", content):
                raise TfwrapError(f"cannot change the version in {session.world.shown(path)}; change it by hand")
        files = {**fixes, **edited}
        releases = {
            move.subject: move.new
            for move in moves
            if isinstance(move.subject, ReleaseSubject) and isinstance(move.new, Version)
        }
        if releases:
            files |= release_files(self._session.with_files(files).world, releases, layout, self._checksums)
        world = self._session.world
        return {path: content for path, content in files.items() if content != world.read_if_possible(path)}

    def _after_fixes(self, session: Session, move: Move, fixes: Files) -> Move:
        """Return the move with its subject's places read again, if a fix may have shifted them."""
        subject = move.subject
        if not any(place.path in fixes for place in subject.places):
            return move
        if isinstance(subject, ReleaseSubject):
            return replace(move, subject=read_release(session, subject.root, subject.current, subject.tool))
        same = next(each for each in read_dependencies(session, subject.root) if each.identity == subject.identity)
        return replace(move, subject=same)

    def _rewrite(self, session: Session, move: Move, layout: PinLayout) -> Rewrite:
        edits = []
        for place in self.places(move.subject, layout) if isinstance(move.new, Version) else ():
            assert isinstance(move.new, Version)
            moved = place.moved(move.new)
            if self._exactly and place.form is Form.MODULE_CONSTRAINT and not move.subject.lock_path:
                edits.append(replacing(session.world, place, str(move.new)))
            elif place.allows(move.new) or (self._exactly and place.form is Form.PIN and not place.is_own):
                continue
            elif moved is None or not place.is_own:
                raise TfwrapError(f"{place.shown(session.world)} rules {move.target} out")
            else:
                edits.append(edit_of(session.world, moved))
        return Rewrite(edits)

    def _checksums(self, release: ReleaseSubject, version: Version) -> Mapping[str, str]:
        return self._session.releases(release.root._replace(tool=release.tool)).server.release(version).checksums

    def variant(
        self, root: Root, moves: Sequence[Move], undone: Sequence[Rewrite] = (), fixes: Files | None = None
    ) -> Variant:
        """Return how a root runs with these moves. Those of other roots count for the files that they change."""
        tool, version = self.release(root, moves, undone)
        unwritten = [move for move in moves if not isinstance(move, WrittenMove)]
        own = [move for move in unwritten if move.subject.root == root]
        providers = [(move.subject, move.new) for move in own if isinstance(move.subject, ProviderSubject)]
        modules = [move.subject for move in own if isinstance(move.subject, ModuleSubject)]
        has_lock = bool(read_provider_lock(self._session.world, root.directory).entries)
        variant = Variant(
            program=self._rehearser.program(root._replace(tool=tool), version),
            files=self.files(moves, undone, fixes),
            providers={each.source: str(new) for each, new in providers if each.lock_path or self._exactly},
            moving_units=frozenset(
                m.subject.root.directory for m in unwritten if isinstance(m.subject, ReleaseSubject)
            ),
            # With no lock, the constraints decide, as on a fresh runner.
            own_lock=any(not each.lock_path for each, _ in providers) or bool((providers or modules) and not has_lock),
            # A wider range would still fit what the baseline installed.
            own_modules=not all(module.is_fixed for module in modules),
        )
        if not modules:
            return variant
        return variant.with_files(self.module_lock(root, variant, own))

    def module_lock(self, root: Root, variant: Variant, moves: Sequence[Move]) -> Files:
        """Return a root's module lock as it must be for a variant's files, if it has one."""
        world = self._session.with_files(variant.files).world
        if not locked_modules(world, root.directory):
            return {}
        path = os.path.join(root.directory, LOCK_FILE)
        lock = read_lock_file(world, path)._replace(modules=self.sources.recorded(root, variant, moves).modules)
        return {os.path.realpath(path): lock.content()}
