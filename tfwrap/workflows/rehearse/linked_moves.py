"""The modules that move with no change to a call: a git submodule's commit, and a link that leads to another folder."""

import os
from collections.abc import Iterator

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import is_under
from tfwrap.base.world import World, upwards
from tfwrap.facts.terragrunt_values import is_path
from tfwrap.language.tree import local_source
from tfwrap.project.ownership import own_folders
from tfwrap.versions.rewrites import Rewrite
from tfwrap.versions.subjects import SHORT_COMMIT, UNIT_SOURCE, ModuleSubject, WrittenMove
from tfwrap.workflows.rehearse.git import BaseRevision
from tfwrap.workflows.rehearse.sides import Side


def submodule_moves(today: Side, revision: BaseRevision) -> Iterator[WrittenMove]:
    """Yield the git submodules that hold a module of this root, and whose commit has changed."""
    for each in revision.submodules:
        is_used = any(is_under(os.path.realpath(path), each.path) for path in _module_paths(today))
        if is_used and each.has_moved and not each.lacking and not is_under(today.root.directory, each.path):
            undo = Rewrite(
                files={path: content for path, content in revision.files.items() if is_under(path, each.path)}
            )
            name = f"submodule {os.path.relpath(each.path, revision.top)}"
            yield WrittenMove(
                _subject(today), each.old[:SHORT_COMMIT], each.new[:SHORT_COMMIT], each.path, 1, undo, name
            )


def refuse_lacking_submodule(today: Side, revision: BaseRevision, *, only_moved: bool) -> None:
    """Raise TfwrapError if the root needs a submodule whose files are not known."""
    for each in revision.submodules:
        matters = each.lacking and (each.has_moved or not only_moved)
        if matters and any(is_under(os.path.realpath(path), each.path) for path in _module_paths(today)):
            raise TfwrapError(each.lacking)


def link_moves(base: Side, today: Side, revision: BaseRevision) -> Iterator[WrittenMove]:
    """Yield the paths through which this root reaches a module, and which led to another folder at the base."""
    used = {step for path in _module_paths(today) for step in _steps_to(path)} if revision.folder_links else set()
    for link, old_target in revision.folder_links.items():
        old_files = _files_at_base(base, revision, link) if link in used else []
        if not old_files:
            continue
        files: dict[str, bytes | None] = dict.fromkeys(_files_below(today.world, link))
        for path in old_files:
            files[link + path.removeprefix(old_target)] = base.world.read_if_possible(path)
        old, new = (os.path.relpath(each, os.path.dirname(link)) for each in (old_target, os.path.realpath(link)))
        name = f"link {os.path.relpath(link, revision.top)}"
        yield WrittenMove(_subject(today), old, new, link, 1, Rewrite(files=files), name)


def _files_at_base(base: Side, revision: BaseRevision, link: str) -> list[str]:
    old_target = revision.folder_links[link]
    if old_target == link:  # it was a folder, and the disk now shows another one's files there
        return [path for path in revision.tracked if is_under(path, link)]
    return list(_files_below(base.world, old_target))


def _subject(today: Side) -> ModuleSubject:
    """Stand for every module of the root, as any of them may be what changed."""
    return ModuleSubject(root=today.root, current=None, key=UNIT_SOURCE, source=None)


def _module_paths(side: Side) -> list[str]:
    """Return the paths by which a root names its local modules and its files, with no link resolved."""
    unit = side.session.unit(side.root)
    paths = [os.path.join(side.root.directory, unit.source)] if unit and is_path(unit.source) else []
    paths += unit.included_paths if unit else []
    for folder in own_folders(*side):
        sources = filter(None, map(local_source, folder.of("module")))
        paths += [folder.path, *(os.path.join(folder.path, source) for source in sources)]
        paths += [file.path for file in folder.files if os.path.islink(file.path)]
    return list(map(os.path.normpath, paths))


def _steps_to(path: str) -> set[str]:
    """Return each folder and link that is passed on the way to a path."""
    steps: set[str] = set()
    waiting = [path]
    while waiting:
        for named in upwards(waiting.pop()):
            step = os.path.join(os.path.realpath(os.path.dirname(named)), os.path.basename(named))
            if step not in steps and os.path.islink(step):
                waiting.append(os.path.normpath(os.path.join(os.path.dirname(step), os.readlink(step))))
            steps.add(step)
    return steps


def _files_below(world: World, folder: str) -> Iterator[str]:
    for name in world.names(folder):
        path = os.path.join(folder, name)
        if world.is_file(path):
            yield path
        elif not name.startswith(".") and not os.path.islink(path):
            yield from _files_below(world, path)
