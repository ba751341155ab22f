"""Why a release was chosen: in one line for the shim, and step by step for `which`."""

from tfwrap.base.text import series
from tfwrap.selection.choice import Choice, Origin, PassedOver
from tfwrap.selection.remembering import Announcement

_MOST_NAMED = 2  # of the releases that were passed over, in the one line
_BECAUSE = {
    Origin.EXACT_PIN: "it is pinned by {source}",
    Origin.SYSTEM_PIN: "it is {path}, and {source} asks for the binary on PATH",
    Origin.SAVED_PLAN: "it wrote the saved plan {source}",
    Origin.EXACT_LIMIT: "{source} allows no other",
    Origin.LOCK: "it is locked in {source}",
    Origin.REMEMBERED: "it is this project's release on this machine",
    Origin.DEFAULT: "it is your default ({source})",
    Origin.PATH: "it is {path}",
    Origin.STATE: "it wrote the local state",
    Origin.FIRST_CHOICE: "it is a first choice, the newest allowed release that no rule matches",
}
_NAMED = {
    Origin.SAVED_PLAN: "{version}, which wrote the saved plan,",
    Origin.EXACT_LIMIT: "{version} in {source}",
    Origin.LOCK: "{version} in {source}",
    Origin.REMEMBERED: "{version}, which last ran here,",
    Origin.DEFAULT: "your default, {version} ({source}),",
    Origin.PATH: "{version} on PATH",
    Origin.STATE: "{version}, which wrote the state,",
}


def one_line(announcement: Announcement) -> str:
    choice = announcement.choice
    release = f"{choice.request.tool.title} {choice.version}"
    if announcement.was:
        release += f" in place of {announcement.was}"
    parts = [_because(choice), *_shortcomings(choice)]
    skipped = [each for each in choice.passed_over if each.candidate != announcement.other_lock]
    parts += map(_passed_over, skipped[:_MOST_NAMED])
    if len(skipped) > _MOST_NAMED:
        parts.append(f"{len(skipped) - _MOST_NAMED} more were passed over")
    if announcement.newer_state:
        parts.append(f"it is older than {announcement.newer_state}, which wrote the state")
    if announcement.becomes_own:
        parts.append("this command writes state, so a floating project stays on it")
    lock = announcement.other_lock
    if lock:
        parts.append(f"{lock.source} has {lock.version}, and `tfwrap lock` changes that")
    elif choice.origin is Origin.FIRST_CHOICE:
        parts.append("a team that shares state needs a lock, which `tfwrap lock` writes")
    return f"using {release}: {'; '.join(parts)}"


def reasons(choice: Choice) -> list[str]:
    request = choice.request
    lines = [f"the pin is {request.pin}" if request.pin else "there is no pin"]
    lines += [f"{limit.name} is {limit.text} ({limit.place})" for limit in request.limits]
    if request.default and not request.pin:
        lines.append(f"your default is {request.default}")
    if choice.limits_set_aside:
        lines.append("no release meets the constraints, so they are set aside")
    lines += _shortcomings(choice)
    lines += map(_passed_over, choice.passed_over)
    return [*lines, f"{choice.version}: {_because(choice)}"]


def _because(choice: Choice) -> str:
    if choice.origin is Origin.FIRST_CHOICE and choice.request.spec.oldest:
        return "it is a first choice, the oldest release allowed"
    if choice.flaws:
        return f"nothing better is allowed, though it {series([str(flaw) for flaw in choice.flaws])}"
    return _BECAUSE[choice.origin].format(source=choice.source, path=choice.binary and choice.binary.path)


def _shortcomings(choice: Choice) -> list[str]:
    lines = []
    if choice.unobtainable:
        lines.append(f"{choice.unobtainable} cannot be had, and the pin lists this as a fallback")
    if choice.unlisted:
        lines.append(f"only the releases on this machine were considered, as {choice.unlisted}")
    return lines


def _passed_over(passed: PassedOver) -> str:
    candidate = passed.candidate
    name = _NAMED.get(candidate.origin, "{version}").format(version=candidate.version, source=candidate.source)
    return f"{name} {series([str(objection) for objection in passed.objections])}"
