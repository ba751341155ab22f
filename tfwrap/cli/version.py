"""`tfwrap --version`."""

from tfwrap import __version__
from tfwrap.base.tools import TOOLS
from tfwrap.cli.common import new_session, say
from tfwrap.project.evidence import NEWER_CATALOGUE, catalogue_end
from tfwrap.rules.catalogue import load_catalogue


def show() -> None:
    catalogue = load_catalogue(new_session().world)
    ends = [f"{tool.title} {catalogue_end(catalogue, tool)}" for tool in TOOLS]
    say(f"tfwrap {__version__}")
    say(f"Its catalogue ends at {' and '.join(ends)}.")
    say(NEWER_CATALOGUE)
