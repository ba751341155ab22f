"""The release for a project that has none yet."""

from collections.abc import Callable, Sequence
from functools import partial

from tfwrap.base.errors import TfwrapError
from tfwrap.base.text import series
from tfwrap.base.versions import Version
from tfwrap.selection.choice import Candidate, Choice, Origin, PassedOver, chosen
from tfwrap.selection.matching import matching_releases
from tfwrap.selection.objections import Objection, UnknownMajor, awaits_patch, older_than_state, patched_lines
from tfwrap.selection.request import Request
from tfwrap.selection.sources import Offer, Options

Condition = Callable[[Version], Objection | None]


class NothingAllowed(TfwrapError):
    def __init__(self, message: str, *, contradictory: bool) -> None:
        super().__init__(message)
        self.contradictory = contradictory  # no release could ever meet the pin and the constraints


def first_choice(request: Request, options: Options, writer: Version | None, last_writer: Version | None) -> Choice:
    """`writer` is the local state's. `last_writer` may also be what this machine remembers of a remote one."""
    offer = options.offer()
    allowed = _allowed(request, offer.versions)
    if not allowed:
        raise _nothing_allowed(request, offer, options.known())
    return _best(request, options, allowed, offer, writer, last_writer)


def _allowed(request: Request, offered: set[Version]) -> list[Version]:
    """Return the offered releases that the request allows, the preferred one first."""
    matches = matching_releases(request.spec, offered, lambda: request.limits)
    allowed = [version for version in matches if request.allows(version)]
    meant = [version for version in allowed if all(limit.meets(version) for limit in request.limits)]
    return meant or allowed


def _best(
    request: Request,
    options: Options,
    allowed: list[Version],
    offer: Offer,
    writer: Version | None,
    last_writer: Version | None,
) -> Choice:
    def candidate(version: Version) -> Candidate:
        return Candidate(version, Origin.FIRST_CHOICE, _source(request))

    if request.spec.oldest:
        return chosen(candidate(allowed[0]), request)._replace(unlisted=offer.unlisted)
    unknown_major = partial(_unknown_major, newest_known=options.known()[0])
    if all(map(unknown_major, allowed)) and not _names_major(request, options.known()[0]):
        raise TfwrapError(f"{request.tool.title} {allowed[0]} {unknown_major(allowed[0])}; pin it if you want it")
    conditions: list[Condition] = [  # in order of weight
        unknown_major,
        partial(older_than_state, writer=writer),
        options.errors_on,
        partial(options.changes_between, last_writer),
        options.doubts_on,
        partial(awaits_patch, patched=patched_lines(offer.versions)),
    ]
    best, kept = _meeting_most(allowed, conditions)
    skipped = [PassedOver(candidate(version), _objections(version, kept)) for version in allowed[: allowed.index(best)]]
    choice = chosen(candidate(best), request)
    return choice._replace(passed_over=tuple(skipped), flaws=_objections(best, conditions), unlisted=offer.unlisted)


def _meeting_most(allowed: list[Version], conditions: Sequence[Condition]) -> tuple[Version, list[Condition]]:
    """The best release, and the conditions that it meets. One that would leave no release is dropped."""
    kept: list[Condition] = []
    best = allowed[0]
    for condition in conditions:
        found = _first_that_meets(allowed, [*kept, condition])
        if found:
            kept.append(condition)
            best = found
    return best, kept


def _first_that_meets(versions: list[Version], conditions: Sequence[Condition]) -> Version | None:
    for version in versions:
        if not any(condition(version) for condition in conditions):
            return version
    return None


def _objections(version: Version, conditions: Sequence[Condition]) -> tuple[Objection, ...]:
    return tuple(filter(None, (condition(version) for condition in conditions)))


def _unknown_major(version: Version, newest_known: Version) -> UnknownMajor | None:
    if version.major > newest_known.major:
        return UnknownMajor(version.major)
    return None


def _names_major(request: Request, newest_known: Version) -> bool:
    """Whether the project itself asks for a later major release, by ruling out the rest of the known one."""
    last_of_known_major = Version(newest_known.major, 999, 999)
    return not request.allows(last_of_known_major) and not request.allows(newest_known)


def _source(request: Request) -> str:
    if request.pin:
        return request.pin.source
    if request.limits:
        return request.limits[0].place
    return "newest"


def possible_releases(request: Request, known: Sequence[Version]) -> set[Version]:
    """The releases that are known, and later ones that the constraints suggest will exist."""
    possible = set(known)
    newest_of_line = {version.line: version for version in reversed(known)}
    for limit in request.limits:
        for bound in limit.mentioned:
            for version in (bound, bound._replace(patch=bound.patch + 1)):
                if version.core > newest_of_line.get(version.line, known[0]).core:
                    possible.add(version)
    return possible


def _nothing_allowed(request: Request, offer: Offer, known: Sequence[Version]) -> NothingAllowed:
    contradictory = bool(request.limits) and not request.allows_any(possible_releases(request, known))
    wanted = [str(limit) for limit in request.limits]
    if request.pin:
        wanted.insert(0, f"the pin {request.pin}")
    title = request.tool.title
    if offer.unlisted and not contradictory:
        lack = f"satisfies {series(wanted)}" if wanted else "was found"
        return NothingAllowed(f"no {title} on this machine {lack}, and {offer.unlisted}", contradictory=False)
    message = f"no {title} release satisfies {series(wanted) or 'the request'}; see `tfwrap list --remote`"
    return NothingAllowed(message, contradictory=contradictory)
