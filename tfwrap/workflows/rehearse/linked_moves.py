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

_MOST_LINKS = 40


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
    """Yield the links through which this root reaches a module, and which led elsewhere at the base."""
    used = {link for path in _module_paths(today) for link in _links_on(path)} if revision.folder_links else set()
    for link, old_target in revision.folder_links.items():
        if link in used:
            files: dict[str, bytes | None] = dict.fromkeys(_files_below(today.world, link))
            for path in _files_below(base.world, old_target):
                files[link + path.removeprefix(old_target)] = base.world.read_if_possible(path)
            old, new = (os.path.relpath(each, os.path.dirname(link)) for each in (old_target, os.path.realpath(link)))
            name = f"link {os.path.relpath(link, revision.top)}"
            yield WrittenMove(_subject(today), old, new, link, 1, Rewrite(files=files), name)


def _subject(today: Side) -> ModuleSubject:
    """Stand for every module of the root, as any of them may be what changed."""
    return ModuleSubject(root=today.root, current=None, key=UNIT_SOURCE, source=None)


def _module_paths(side: Side) -> list[str]:
    """Return the paths by which a root names its local modules, with no link resolved."""
    unit = side.session.unit(side.root)
    paths = [os.path.join(side.root.directory, unit.source)] if unit and is_path(unit.source) else []
    for folder in own_folders(*side):
        paths += [
            folder.path,
            *(os.path.join(folder.path, each) for each in filter(None, map(local_source, folder.of("module")))),
        ]
    return list(map(os.path.normpath, paths))


def _links_on(path: str) -> set[str]:
    """Return each link that is followed on the way to a path."""
    links: set[str] = set()
    waiting = [path]
    while waiting and len(links) < _MOST_LINKS:
        for step in upwards(waiting.pop()):
            link = os.path.join(os.path.realpath(os.path.dirname(step)), os.path.basename(step))
            if link not in links and os.path.islink(link):
                links.add(link)
                waiting.append(os.path.normpath(os.path.join(os.path.dirname(link), os.readlink(link))))
    return links


def _files_below(world: World, folder: str) -> Iterator[str]:
    for name in world.names(folder):
        path = os.path.join(folder, name)
        if world.is_file(path):
            yield path
        elif not name.startswith(".") and not os.path.islink(path):
            yield from _files_below(world, path)
