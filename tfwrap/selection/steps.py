"""Choosing one release. docs/reference/versions.md gives the steps, in this order."""

from collections.abc import Callable, Iterator

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import Version
from tfwrap.binaries.store import Binary
from tfwrap.facts.pins import Pin
from tfwrap.selection.choice import Candidate, Choice, Origin, PassedOver, chosen
from tfwrap.selection.first_choice import first_choice
from tfwrap.selection.request import BY_VARIABLE, Request
from tfwrap.selection.sources import Options, StandingRelease

_REMEMBERED = "last run"


def usable_pin(pin: Pin, options: Options) -> Pin:
    """Of a pin that lists several values, the first that is on this machine or on offer."""
    if not pin.fallbacks or (pin.spec.exact and options.is_installed(pin.spec.exact)):
        return pin
    offered = options.offer().versions
    for spec in (pin.spec, *pin.fallbacks):
        if any(map(spec.allows, offered)):
            return pin._replace(spec=spec)
    return pin


def pinned_release(request: Request, on_path: Callable[[], Binary | None]) -> Choice | None:
    """Return the one release that a pin names, which is always honoured, or None if the pin leaves a choice."""
    pin = request.pin
    if pin and pin.spec.exact:
        return chosen(Candidate(pin.spec.exact, Origin.EXACT_PIN, pin.source), request)
    if pin and pin.spec.system:
        binary = on_path()
        if binary is None:
            raise TfwrapError(f"{pin} asks for the {request.tool.command} on PATH, and there is none")
        return chosen(Candidate(binary.version, Origin.SYSTEM_PIN, pin.source, binary), request)
    return None


def floating_release(request: Request, standing: StandingRelease, options: Options) -> Choice:
    """Choose the first allowed release that the project already has. Findings have a say only if it has none."""
    passed: list[PassedOver] = []
    choice = _first_allowed(request, _candidates(request, standing, options), passed)
    if choice is None:
        choice = first_choice(
            _with_floating_default(request, options), options, standing.state_writer(), standing.last_writer
        )
    return choice._replace(request=request, passed_over=(*passed, *choice.passed_over))


def fixed_release(request: Request, standing: StandingRelease, options: Options) -> Choice | None:
    """The release that the project's own files name, with nothing taken from this machine."""
    return _first_allowed(request, _named_by_files(request, standing, options), [])


def users_own_release(request: Request, standing: StandingRelease, options: Options) -> Choice | None:
    """What would have run without tfwrap: the user's default, or the binary on PATH."""
    return _first_allowed(request, _users_own(request, standing, options), [])


def _first_allowed(request: Request, candidates: Iterator[Candidate], passed: list[PassedOver]) -> Choice | None:
    for candidate in candidates:
        # A saved plan brings its own configuration, so only the pin can rule its release out.
        judge = request._replace(limits=()) if candidate.origin is Origin.SAVED_PLAN else request
        objection = judge.objection_to(candidate.version)
        if objection is None:
            return chosen(candidate, request)
        if not any(earlier.candidate == candidate for earlier in passed):
            passed.append(PassedOver(candidate, (objection,)))
    return None


def _candidates(request: Request, standing: StandingRelease, options: Options) -> Iterator[Candidate]:
    yield from _named_by_files(request, standing, options)
    yield from _remembered(request, standing, options)
    if request.spec.oldest:
        return
    yield from _users_own(request, standing, options)
    bounded = _with_floating_default(request, options)
    yield from _state_writer(bounded, standing, options)
    yield from _chosen_for_another_request(bounded, standing, options)


def _named_by_files(request: Request, standing: StandingRelease, options: Options) -> Iterator[Candidate]:
    if standing.saved_plan:
        yield standing.saved_plan
    for limit in request.limits:
        # A constraint that is shared with Terraform may name a release that OpenTofu never had.
        if limit.exact and (request.tool is TERRAFORM or _exists(limit.exact, options)):
            yield Candidate(limit.exact, Origin.EXACT_LIMIT, limit.place)
    if standing.lock:
        yield standing.lock


def _remembered(request: Request, standing: StandingRelease, options: Options) -> Iterator[Candidate]:
    memory = standing.memory
    if memory.release and not request.spec.oldest and not _new_default_replaces(request, standing, options):
        yield Candidate(memory.release, Origin.REMEMBERED, _REMEMBERED)
    if request.key in memory.choices:
        yield Candidate(memory.choices[request.key], Origin.REMEMBERED, _REMEMBERED)


def _new_default_replaces(request: Request, standing: StandingRelease, options: Options) -> bool:
    """Whether a new `tfwrap use` moves this project: it has no pin, and can run on what the default names."""
    default, memory = request.default, standing.memory
    if request.pin or default is None or memory.release is None or memory.default == default_note(default):
        return False
    if default.spec.system:
        binary = standing.on_path()
        return binary is not None and request.allows(binary.version)
    if default.spec.exact:
        return request.allows(default.spec.exact)
    if default.spec.allows(memory.release):
        return False
    return request.key in memory.choices or _with_floating_default(request, options).pin is default


def default_note(default: Pin | None) -> str:
    """How the memory records the default that was in force."""
    return f"default {default.spec.text}" if default else ""


def _with_floating_default(request: Request, options: Options) -> Request:
    """Make a default such as `1.9` the pin, if the project can run on a release that it names."""
    default = request.default
    if request.pin or default is None or default.spec.exact or default.spec.system:
        return request
    if default.spec.needs_requirement and not request.limits:
        return request
    bounded = request._replace(pin=default)
    return bounded if bounded.allows_any(options.offer().versions) else request


def _users_own(request: Request, standing: StandingRelease, options: Options) -> Iterator[Candidate]:
    """Yield the release that the user already runs, so that adopting tfwrap upgrades nobody."""
    if request.pin:
        return
    default = request.default
    if default and default.spec.exact:
        yield Candidate(default.spec.exact, Origin.DEFAULT, default.source)
    elif default and _with_floating_default(request, options).pin:
        return
    if binary := standing.on_path():
        yield Candidate(binary.version, Origin.PATH, "PATH", binary)


def _state_writer(request: Request, standing: StandingRelease, options: Options) -> Iterator[Candidate]:
    """Yield the release that wrote the state, if this tool has that number: a state does not name its tool."""
    writer = standing.state_writer()
    if writer and request.allows(writer) and _exists(writer, options):
        yield Candidate(writer, Origin.STATE, "the state")


def _chosen_for_another_request(request: Request, standing: StandingRelease, options: Options) -> Iterator[Candidate]:
    """Yield earlier choices that still suit, newest first.

    They serve after an edit of the pin or a constraint, in a project whose state this machine has never written.
    """
    for key, version in reversed(list(standing.memory.choices.items())):
        if key.startswith(BY_VARIABLE) or not request.allows(version):
            continue
        if not options.errors_on(version) and not options.changes_between(standing.last_writer, version):
            yield Candidate(version, Origin.REMEMBERED, _REMEMBERED)


def _exists(version: Version, options: Options) -> bool:
    known = options.known()
    if version in known or options.is_installed(version):
        return True
    return version.core > known[-1].core and version in options.offer().versions
