"""The sentences and the JSON fields of what a rehearsal found."""

import json

from tests.support.comparing import change, differences_of, plan_with
from tfwrap.assessment.verdicts import Trial, Verdict
from tfwrap.rehearsal.comparison import Comparison, HiddenChange, Reached
from tfwrap.rehearsal.differences import AddressChange, Difference
from tfwrap.rehearsal.failures import Diagnostic, Failure, Phase
from tfwrap.rehearsal.plans import Counts, Plan
from tfwrap.rehearsal.unplanned import Unplanned, UnplannedKind
from tfwrap.report import trials
from tfwrap.report.outline import markdown, text_lines
from tfwrap.report.trials_json import trial_fields

UPDATE = differences_of(Plan(), plan_with(change({"on": True, "size": 2}, before={"on": False, "size": 1})))
ERRORS = tuple(Diagnostic("Unsupported argument", f'No "{name}".', "main.tf", n) for n, name in enumerate("ab", 3))


def trial(root=".", verdict=Verdict.DIFFERS, **facts):
    comparison = Comparison(root, "default", Reached.PLAN, pending=Counts(), planned=Counts())
    return Trial(root, "the base", comparison._replace(**facts), verdict)


def lines(items):
    return list(text_lines(items, depth=0))


def test_roots_that_share_a_difference_are_named_once_above_it():
    found = [trial("a", differences=UPDATE), trial("b", differences=UPDATE)]
    assert lines(trials.difference_items(found, values=True)) == [
        "in a and b:",
        "  ~ a.b",
        "    on: false -> true",
        "    size: 1 -> 2",
    ]
    assert lines(trials.verdict_items(found)) == [
        "a and b: differs in a.b; both plan 0 to add, 0 to change, 0 to destroy"
    ]


def test_what_is_accepted_is_listed_and_counted_and_what_is_not_comes_with_its_entry():
    accepted = [trial(verdict=Verdict.AGREES, accepted=UPDATE)]
    assert lines(trials.accepted_items(accepted)) == ["~ a.b", "  on: false -> true", "  size changes"]
    assert trials.verdict_line(accepted[0]).startswith("agrees, with 1 difference accepted; both plan")
    assert trials.paste_items({("module.m", "2.0.0"): accepted[0].comparison.differences}) == []
    assert lines(trials.paste_items({("module.m", "2.0.0"): UPDATE})) == [
        "to accept these differences, add this to .tfwrap.toml and give your reason:",
        "  [[accept]]",
        '  move = "module.m"',
        '  up_to = "2.0.0"',
        '  address = "a.b"',
        '  attributes = ["on", "size"]',
        '  reason = "Say here why this is safe."',
    ]


def test_every_error_is_listed_with_its_place():
    failing = trial(failure=Failure(Phase.VALIDATE, str(ERRORS[0]), errors=ERRORS), planned=None)
    assert lines(trials.error_items([failing])) == [
        "`validate` fails with 2 errors:",
        '  Unsupported argument (main.tf:3): No "a".',
        '  Unsupported argument (main.tf:4): No "b".',
    ]
    assert trials.verdict_line(failing).startswith("differs, because `validate` fails; the base plans 0 to add")
    assert trial_fields(failing)["failure"]["errors"][1] == {
        "summary": "Unsupported argument",
        "detail": 'No "b".',
        "file": "main.tf",
        "line": 4,
    }


def test_addresses_and_places_are_code_in_markdown():
    found = [
        trial(
            "envs/a_b",
            moved=(AddressChange("a.old", "a.new[0]"),),
            unplanned=(Unplanned(UnplannedKind.NEW_PROVISIONER, "a.b", "m/main.tf", 2),),
            warnings=tuple(Diagnostic("Deprecated", "Use another.", "main.tf", line) for line in range(1, 6)),
            doubts=(HiddenChange((Difference("a.c", "update", "update", ("policy",)),)),),
        )
    ]
    builders = (trials.moved_items, trials.unplanned_items, trials.warning_items, trials.omission_items)
    assert [markdown(item.text).removeprefix("in envs/a\\_b, ") for build in builders for item in build(found)] == [
        "`a.old` moves to `a.new[0]`",
        "`a.b` has a new provisioner (`m/main.tf:2`)",
        "Deprecated (`main.tf:1`, `main.tf:2`, `main.tf:3` and 2 more): Use another.",
        "the move changes the code that sets `a.c` (policy), and no plan can show what that does to the value",
    ]


def test_json_has_values_only_when_asked():
    def changes(values):
        (difference,) = json.loads(json.dumps(trial_fields(trial(differences=UPDATE), values)))["differences"]
        return [(each["path"], each["from"], each["to"]) for each in difference["changes"]]

    assert changes(values=False) == [("on", "false", "true"), ("size", "(hidden)", "(hidden)")]
    assert changes(values=True) == [("on", "false", "true"), ("size", "1", "2")]
