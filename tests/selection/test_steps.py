"""The steps of selection, on plain values."""

import pytest

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import parse_constraint, parse_version
from tfwrap.binaries.store import Binary
from tfwrap.facts.history import Memory
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.pins import Pin
from tfwrap.facts.version_spec import parse_spec
from tfwrap.selection.choice import Candidate, Origin
from tfwrap.selection.matching import matching_releases
from tfwrap.selection.objections import HasFindings
from tfwrap.selection.remembering import after_command, announcement
from tfwrap.selection.request import Limit, Request
from tfwrap.selection.sources import Offer, Options, StandingRelease
from tfwrap.selection.steps import floating_release

KNOWN = [parse_version(text) for text in ("1.10.0", "1.9.8", "1.8.5", "1.7.5", "1.6.6", "1.5.7", "1.4.7", "1.3.9")]


def pin(text):
    return text and Pin(parse_spec(text), "pin:1", "pin", 1)


def limit(text):
    constraint = parse_constraint(text)
    allows = constraint.allows
    return Limit(
        "required_version", text, "a.tf:1", allows, allows, constraint.exact, tuple(constraint.mentioned), True
    )


def request(pinned=None, required=None, default=None):
    return Request(TERRAFORM, pin(pinned), (limit(required),) if required else (), pin(default))


def standing(plan="", lock="", remembered="", path="", state="", memory=None):
    def candidate(text, origin):
        return Candidate(parse_version(text), origin, "file") if text else None

    binary = Binary(parse_version(path), "/bin/terraform", "PATH") if path else None
    memory = memory or Memory(release=parse_version(remembered))
    named = candidate(plan, Origin.SAVED_PLAN), candidate(lock, Origin.LOCK)
    return StandingRelease(*named, memory, lambda: binary, lambda: parse_version(state))


def options(broken=(), doubted=(), more=(), changed=()):
    def matching(numbers):
        return lambda version: HasFindings(("rule",)) if str(version) in numbers else None

    def changes_between(old, new):
        return old and matching(changed)(new)

    offer = Offer({*KNOWN, *map(parse_version, more)})
    return Options(lambda: offer, lambda: KNOWN, lambda _: False, matching(broken), matching(doubted), changes_between)


def command(subcommand):
    return Invocation((), "/project", subcommand, (), ())


def test_a_floating_project_takes_the_first_source_that_it_has():
    sources = {"plan": "1.3.9", "lock": "1.4.7", "remembered": "1.5.7", "path": "1.6.6", "state": "1.7.5"}
    chosen = []
    for _ in range(len(sources) + 1):
        chosen.append(str(floating_release(request(), standing(**sources), options()).version))
        sources = dict(list(sources.items())[1:])
    assert chosen == ["1.3.9", "1.4.7", "1.5.7", "1.6.6", "1.7.5", "1.9.8"]


@pytest.mark.parametrize("source", ["lock", "remembered", "path", "state"])
def test_a_constraint_passes_a_source_over_and_a_finding_never_does(source):
    has = standing(**{source: "1.5.7"})
    assert str(floating_release(request(), has, options(broken=["1.5.7"])).version) == "1.5.7"
    assert floating_release(request(required=">= 1.6"), has, options()).origin is Origin.FIRST_CHOICE


@pytest.mark.parametrize(
    ("asked", "offered", "expected"),
    [
        (request(), options(), "1.9.8"),
        (request(required=">= 1.10"), options(), "1.10.0"),
        (request(), options(broken=["1.9.8"], doubted=["1.8.5"]), "1.7.5"),
        (request("~> 1.8, < 1.10"), options(broken=["1.9.8"], doubted=["1.8.5"]), "1.8.5"),
        (request("latest"), options(more=["2.0.1"]), "1.9.8"),
        (request(required=">= 2"), options(more=["2.0.1"]), "2.0.1"),
        (request("min-required", ">= 1.4.1"), options(broken=["1.4.7"]), "1.4.7"),
        (request(default="1.6"), options(), "1.6.6"),
    ],
)
def test_a_first_choice(asked, offered, expected):
    assert str(floating_release(asked, standing(), offered).version) == expected


def test_a_pin_and_a_constraint_that_disagree_are_both_named():
    with pytest.raises(TfwrapError, match=r"the pin 1\.5 \(pin:1\) and required_version >= 1\.6 \(a\.tf:1\)"):
        floating_release(request("1.5", ">= 1.6"), standing(), options())


def test_a_first_choice_stays_short_of_a_change_unless_only_releases_with_errors_do():
    remote = standing(memory=Memory(last_wrote=parse_version("1.5.7")))
    asked = request(required=">= 1.7")
    assert str(floating_release(asked, remote, options(changed=["1.9.8", "1.10.0"])).version) == "1.8.5"
    changed = ["1.8.5", "1.9.8", "1.10.0"]
    forced = floating_release(asked, remote, options(changed=changed, broken=["1.7.5"]))
    assert (str(forced.version), forced.flaws) == ("1.9.8", (HasFindings(("rule",)),))
    assert str(floating_release(asked, standing(), options(changed=changed)).version) == "1.9.8"


@pytest.mark.parametrize(
    ("subcommand", "own"), [("plan", "1.5.7"), ("fmt", "1.5.7"), ("apply", "1.9.8"), ("state rm", "1.9.8")]
)
def test_only_a_command_that_writes_state_changes_the_projects_own_release(subcommand, own):
    memory = Memory(release=parse_version("1.5.7"))
    choice = floating_release(request(required=">= 1.6"), standing(memory=memory), options())
    assert str(announcement(choice, memory, None, None, command(subcommand)).was) == "1.5.7"
    after = after_command(memory, choice, command(subcommand))
    assert str(after.release) == own
    again = floating_release(request(required=">= 1.6"), standing(memory=after), options(more=["1.11.1"]))
    assert (again.version, announcement(again, after, None, None, command("plan"))) == (choice.version, None)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("latest", "1.8.5"),
        ("latest-stable", "1.10.0"),
        ("min-required", "1.5.7"),
        ("1.4", "1.4.7"),
        ("min:^1", "1.3.9"),
    ],
)
def test_a_value_names_one_release(value, expected):
    assert str(matching_releases(parse_spec(value), KNOWN, lambda: [limit(">= 1.5, < 1.9")])[0]) == expected
