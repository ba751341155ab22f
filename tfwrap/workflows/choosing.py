"""The release for a root module: gathering what selection needs, and remembering what it chose."""

from tfwrap.base.versions import Version
from tfwrap.facts.history import LastRun, remember
from tfwrap.facts.invocation import Invocation
from tfwrap.workflows.project import Project
from tfwrap.workflows.resolve import Choice, basis_of, choose
from tfwrap.workflows.session import Root, Session


def choose_release(session: Session, root: Root, invocation: Invocation | None = None) -> Choice:
    return choose(Project(session, *root, invocation))


def predict_release(session: Session, root: Root, invocation: Invocation | None = None) -> Choice:
    return choose(Project(session, *root, invocation), online=False, guess=True)


def remember_upgrade(session: Session, root: Root, version: Version) -> None:
    remember(session.world, root.tool, LastRun(version, basis_of(Project(session, *root)), root.directory))
