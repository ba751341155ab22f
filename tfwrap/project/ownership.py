"""Which files are the project's own, and which the tools have fetched or generated."""

import os

from tfwrap.base.files import is_under
from tfwrap.base.world import World, repository_top
from tfwrap.language.folder import Folder
from tfwrap.language.tree import data_folder, local_source
from tfwrap.project.session import Root, Session

FETCHED_FOLDERS = frozenset([".terraform", ".terragrunt-cache", ".terragrunt-stack"])


def is_fetched(world: World, root: Root, path: str) -> bool:
    """True if a path is in what `init` or Terragrunt has downloaded or generated."""
    project = repository_top(root.directory) or world.real_path(world.cwd)
    if not FETCHED_FOLDERS.isdisjoint(path.removeprefix(project + os.sep).split(os.sep)):
        return True
    return is_under(path, world.real_path(data_folder(world, root.directory)))


def is_own(world: World, root: Root, path: str) -> bool:
    """True if a real path is one that the project can change: it was not fetched, and is in the root's repository."""
    return not is_fetched(world, root, path) and repository_top(os.path.dirname(path)) == repository_top(root.directory)


def own_module(session: Session, root: Root) -> Folder:
    """Return the root's own configuration. For a unit with a remote source, that is only what lies beside its file."""
    unit = session.unit(root)
    if unit and unit.local_source:
        return session.configuration(root).root.folder
    return session.loader.folder(root.tool, root.directory)


def own_folders(session: Session, root: Root) -> list[Folder]:
    """Return the root's own configuration, and each local module that it leads to."""
    folders = [own_module(session, root)]
    seen = {folders[0].path}
    for folder in folders:
        for source in filter(None, map(local_source, folder.of("module"))):
            path = session.world.real_folder(os.path.normpath(os.path.join(folder.path, source)))
            if path and path not in seen:
                seen.add(path)
                folders.append(session.loader.folder(root.tool, path))
    return folders


def surroundings(world: World, directory: str) -> str:
    """Return the repository. Outside one, the folder above, unless that is as wide as the home folder or /tmp."""
    from tfwrap.rehearsal.checkout import checkout_top

    top = repository_top(directory)
    return top if top and top != world.user_home else checkout_top(directory, world.user_home)
