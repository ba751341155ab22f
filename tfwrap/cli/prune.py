import os
import shutil

from tfwrap.base.tools import TOOLS
from tfwrap.cli.common import DryRunOption, home_of, new_session, say
from tfwrap.project.session import Root
from tfwrap.workflows.prune import find_unused


def command(dry_run: DryRunOption = False) -> None:
    """It keeps your default, this directory's release, the release of each directory that still exists, and
    those that `add` took in, which cannot be downloaded again."""
    session = new_session()
    home = home_of(session.world)
    for tool in TOOLS:
        unused = find_unused(session, tool, home)
        if dry_run:
            for version in unused.releases:
                say(f"would remove {tool.title} {version}")
            continue
        for path in unused.records:
            os.unlink(path)
        for version in unused.releases:
            session.releases(Root(tool, session.world.cwd)).machine.store.remove(version)
            say(f"removed {tool.title} {version}")
    if not dry_run:
        shutil.rmtree(os.path.join(home, "cache"), ignore_errors=True)
