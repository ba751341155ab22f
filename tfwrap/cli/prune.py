import os
import shutil
from contextlib import suppress

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import TOOLS
from tfwrap.base.versions import newest_first
from tfwrap.cli.common import DryRunOption, home_of, new_session, say
from tfwrap.facts.history import all_runs
from tfwrap.workflows.project import Project
from tfwrap.workflows.resolve import choose


def command(dry_run: DryRunOption = False) -> None:
    """It keeps your default, this directory's release, the last one of each directory that still exists, and
    those that `add` took in, which cannot be downloaded again."""
    session = new_session()
    world = session.world
    home = home_of(world)
    for tool in TOOLS:
        project = Project(session, tool, world.cwd)
        used = {project.default and project.default.spec.exact}
        with suppress(TfwrapError):
            if project.pin or project.default or world.names(world.cwd, tool.suffixes):
                used.add(choose(project, online=False).version)
        for path, run in all_runs(world, tool):
            if run and world.is_folder(run.directory):
                used.add(run.version)
            elif not dry_run:
                os.unlink(path)
        store = project.machine.store
        for version in newest_first(store.versions() - used):
            binary = store.find(version)
            if (binary is None or binary.archive) and all(path.startswith(home) for path in store.folders(version)):
                if not dry_run:
                    store.remove(version)
                say(f"{'would remove' if dry_run else 'removed'} {tool.title} {version}")
    if not dry_run:
        shutil.rmtree(os.path.join(home, "cache"), ignore_errors=True)
