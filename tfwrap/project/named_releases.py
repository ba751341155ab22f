"""The release that a value on the command line names, for each use that is made of one."""

from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.base.versions import Version
from tfwrap.facts.pins import Pin
from tfwrap.facts.version_spec import VersionSpec
from tfwrap.project.choosing import fresh_release
from tfwrap.project.session import Root, Session
from tfwrap.selection.matching import matching_releases


def release_to_install(session: Session, root: Root, spec: VersionSpec) -> Version:
    """Resolve a value to a release. One that speaks of the project is judged as a first choice is."""
    if spec.exact:
        return spec.exact
    if spec.follows_project:
        return fresh_release(session, root, Pin(spec, "the command line")).version
    offered = set() if spec.system else session.releases(root).listed()
    matches = _matches(session, root, spec, offered)
    if not matches:
        raise TfwrapError(f"no {root.tool.title} release matches {spec.text}; see `tfwrap list --remote`")
    return matches[0]


def release_to_check(session: Session, root: Root, spec: VersionSpec) -> Version:
    """Resolve a value to a known release, with no network."""
    if spec.exact:
        return spec.exact
    known = {*session.catalogue(root).releases(root.tool), *session.releases(root).last_listed()}
    # `latest` asks what would stand in the way, so required_version does not narrow it.
    matches = _matches(session, root, spec._replace(follows_project=spec.needs_requirement), known)
    if not matches:
        raise UsageError(f"--version {spec.text} names no {root.tool.title} release that is known; give one in full")
    return matches[0]


def release_in_store(session: Session, root: Root, spec: VersionSpec) -> Version:
    machine = session.releases(root).machine
    matches = _matches(session, root, spec, machine.store.versions())
    if matches:
        return matches[0]
    problem = f"{root.tool.title} {spec.text} is not in tfwrap's store"
    other = machine.find(spec.exact) if spec.exact else None
    if other:
        problem += f"; the one at {other.path} belongs to {other.origin}"
    raise TfwrapError(problem)


def _matches(session: Session, root: Root, spec: VersionSpec, offered: set[Version]) -> list[Version]:
    return matching_releases(spec, offered, lambda: session.configuration(root).requirements)
