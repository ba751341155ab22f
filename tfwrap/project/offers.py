"""The releases that a new choice is made among: one function for each use."""

from collections.abc import Callable

from tfwrap.base.versions import newest_first
from tfwrap.project.session import Root, Session
from tfwrap.selection.first_choice import possible_releases
from tfwrap.selection.request import Request
from tfwrap.selection.sources import Offer

Offering = Callable[[Session, Root, Request], Offer]


def live_offer(session: Session, root: Root, request: Request) -> Offer:
    """Offer releases to a command that will run. This asks the server."""
    if not session.settings(root).auto_install:
        return installed_offer(session, root, request)
    return requested_offer(session, root, request)


def requested_offer(session: Session, root: Root, _request: Request) -> Offer:
    """Offer the server's releases to a user who has asked for a download, whatever `auto_install` says."""
    return Offer(*session.releases(root).obtainable())


def installed_offer(session: Session, root: Root, _request: Request) -> Offer:
    settings = session.settings(root)
    unlisted = ""
    if settings.without_server:
        unlisted = "tfwrap is offline"
    elif not settings.auto_install:
        unlisted = "automatic installs are off"
    return Offer(set(session.releases(root).machine.binaries()), unlisted)


def predicted_offer(session: Session, root: Root, request: Request) -> Offer:
    """Offer releases to `check`, with no network: the last list that was fetched, else the catalogue's."""
    installed = installed_offer(session, root, request)
    if installed.unlisted and request.allows_any(installed.versions):
        return installed
    listed = session.releases(root).last_listed() or set(session.catalogue(root).releases(root.tool))
    versions = installed.versions | listed
    if not request.allows_any(versions):
        versions |= possible_releases(request, newest_first(listed))
    return Offer(versions)
