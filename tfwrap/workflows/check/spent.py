"""The [[accept]] entries that no move of a root could use any more."""

from collections.abc import Iterator

from tfwrap.base.versions import Version
from tfwrap.facts.acceptances import Acceptance
from tfwrap.project.session import Root, Session
from tfwrap.versions.dependencies import read_dependencies
from tfwrap.versions.subjects import ReleaseSubject, Subject, numbered, shown


def entry_uses(
    session: Session, root: Root, release: Version | None, entries: list[Acceptance]
) -> Iterator[tuple[Acceptance, str | None]]:
    """Yield each entry with why it is spent here. That is None if it is not, and empty if it names nothing here."""
    subjects: list[Subject] = [*read_dependencies(session, root)]
    subjects += [ReleaseSubject(root=root, current=release, tool=root.tool)] if release else []
    for entry in entries:
        named = [subject for subject in subjects if subject.is_named(entry.move)]
        names_a_tool = entry.move.lower() in ("terraform", "opentofu", "tofu")
        if not named:
            yield entry, None if names_a_tool else ""  # it may be for a switch of tool
        elif all(_has_reached(subject, entry) for subject in named):
            yield entry, f"{named[0].name} is on {shown(named[0].current or '')} already"
        else:
            yield entry, None


def _has_reached(subject: Subject, entry: Acceptance) -> bool:
    limit, current = numbered(entry.up_to), numbered(subject.current or "")
    if limit and current:
        return current.core >= limit.core
    return entry.up_to in (str(subject.current), shown(subject.current or ""))
