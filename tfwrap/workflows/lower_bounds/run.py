"""Judging the lower bounds of several modules, and raising those that are false."""

import os
from collections.abc import Sequence

from tfwrap.base.edited_world import Files
from tfwrap.base.files import is_under
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.facts.version_places import provider_constraints
from tfwrap.project.ownership import own_folders
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.roots import roots_under, tool_for
from tfwrap.project.session import Root, Session
from tfwrap.versions.sources import Sources
from tfwrap.versions.writing import refuse_if_edited, write_files
from tfwrap.workflows.lower_bounds.proving import Log, Prover
from tfwrap.workflows.lower_bounds.raising import raised
from tfwrap.workflows.lower_bounds.results import BoundsReport, ModuleBounds


def modules_under(session: Session, tops: Sequence[str], tool: Tool | None) -> list[Root]:
    """Return each module that makes a promise of its own. One with no constraint is judged through its callers."""
    world = session.world
    directories = set(tops)
    for root in roots_under(session, tops, tool):
        directories.add(root.directory)
        for folder in own_folders(session, root):
            has_constraint = bool(folder.requirements) or any(provider_constraints(folder))
            if has_constraint and any(is_under(folder.path, top) for top in tops):
                directories.add(folder.path)
    modules = [Root(tool or tool_for(world, directory), directory) for directory in sorted(directories)]
    return [module for module in modules if session.loader.folder(*module).files]


def judge_bounds(rehearser: Rehearser, modules: Sequence[Root], log: Log, *, fix: bool) -> BoundsReport:
    sources = Sources(rehearser)
    found = _prove_all(rehearser, sources, modules, {}, log)
    false_bounds = [bound for module in found for bound in module.false_bounds]
    files, raises = raised(rehearser.session, false_bounds) if fix else ({}, [])
    if not files:
        return BoundsReport(found)
    edited = rehearser.session.with_files(files)
    touched = [module for module in modules if _reads_any(edited, module, files)]
    proved_again = {each.root: each for each in _prove_all(rehearser, sources, touched, files, log)}
    after = [proved_again.get(module.root, module) for module in found]
    for old, new in zip(found, after, strict=True):
        if problem := _problem_with_edits(edited, old, new):
            return BoundsReport(found, not_written_because=problem)
    refuse_if_edited(rehearser.session.world, files)
    write_files(files)
    return BoundsReport(after, raises)


def _prove_all(
    rehearser: Rehearser, sources: Sources, modules: Sequence[Root], edits: Files, log: Log
) -> list[ModuleBounds]:
    """The searches take turns, so that one module's answer is the next one's guess, and packages can be deleted."""
    provers = [Prover(rehearser, sources, module, edits, log) for module in modules]
    rehearser.side_by_side([prover.try_oldest for prover in provers])
    guesses: dict[str, Version] = {}
    return [prover.prove(guesses) for prover in provers]


def _reads_any(session: Session, module: Root, files: Files) -> bool:
    return any(os.path.realpath(file.path) in files for folder in own_folders(session, module) for file in folder.files)


def _problem_with_edits(edited: Session, old: ModuleBounds, new: ModuleBounds) -> str:
    folder = edited.world.shown(new.root.directory)
    if new.obstacle and not old.obstacle:
        return f"with the raised bounds, in {folder}, {new.obstacle}"
    for bound in new.false_bounds:
        if bound.raises:
            return f"with the raised bounds, that of {bound.subject.name} in {folder} would still be false"
    return ""
