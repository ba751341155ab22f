"""Ranges that move, roots that part, and the report that a reviewer of many roots reads."""

import pytest

from tests.support.upgrading import apply, declare_stateless, git, only_have, requiring, snapshot, upgrade, upgrade_one

NEGATIVE = 'output "o" {\n  value = element(["a", "b"], -1)\n}\n'  # 1.11.4 breaks on it, and 1.10.5 does not
CALL = 'module "m" {\n  source = "../module"\n}\n'


@pytest.fixture
def shared(box):
    """Roots under one pin, on stand-in releases."""
    box.mirror.add_stand_ins("1.9.7", "1.9.8", "1.10.5", "1.11.4", "1.12.0")
    box.write({".terraform-version": "1.9.7\n"})
    git(box, "git init -q")
    return box


def releases(box, *names):
    return [box.running(cwd=box.project / name) for name in names]


@pytest.mark.parametrize(
    ("args", "release", "constraint"),
    [
        (["--bump"], "1.11.4", "~> 1.11.0"),
        (["--bump", "--patch"], "1.9.8", "~> 1.9.0"),
        (["--to", "latest"], "1.11.4", "~> 1.11.0"),
        (["--to", "latest-allowed"], "1.9.8", "~> 1.9.0"),
    ],
)
def test_a_range_moves_and_keeps_its_form(shared, args, release, constraint):
    shared.write({"main.tf": requiring("~> 1.9.0")})
    shared.tfwrap("upgrade", "--no-rehearse", *args)
    assert (shared.running(), (shared.project / "main.tf").read_text()) == (release, requiring(constraint))


def test_bump_overrules_no_rule_and_moves_a_floating_pin(shared):
    shared.write({"main.tf": requiring("~> 1.9.0") + NEGATIVE, ".terraform-version": "1.9\n"})
    assert upgrade_one(shared, "--bump", "--no-rehearse")["to"] == "1.10.5"
    assert (shared.project / ".terraform-version").read_text() == "1.10\n"


def test_only_takes_several_roots(shared):
    shared.write({"a/main.tf": "", "b/main.tf": NEGATIVE, "c/main.tf": ""})
    shared.tfwrap("upgrade", "--only", "a", "b", "--no-rehearse")
    assert releases(shared, "a", "b", "c") == ["1.11.4", "1.10.5", "1.9.7"]


@pytest.mark.parametrize(
    ("behind", "others"),
    [("b", ["a", "."]), (".", ["a", "b"]), ("a", ["a/inner", "b"])],
    ids=["beside", "above", "between"],
)
@pytest.mark.parametrize("locked", [False, True])
def test_leave_behind_moves_the_others_and_keeps_one_where_it_is(shared, behind, others, locked):
    shared.write({f"{name}/main.tf": "" for name in others} | {f"{behind}/main.tf": NEGATIVE})
    if locked:
        shared.tfwrap("lock")
    text = shared.tfwrap("upgrade", "-r", "--leave-behind", "--no-rehearse", "--fail-if-held", status=3).stdout
    assert releases(shared, behind, *others) == ["1.9.7", "1.11.4", "1.11.4"]
    assert "the next upgrade can take it to 1.10.5" in text
    assert "3 roots: 2 moved, 1 held back" in text
    shared.tfwrap("check", *others)
    assert upgrade_one(shared, behind, "--no-rehearse")["to"] == "1.10.5"
    assert releases(shared, *others) == ["1.11.4", "1.11.4"]


def test_leave_behind_keeps_together_the_roots_whose_constraint_must_move(shared):
    shared.write(
        {"module/main.tf": requiring("~> 1.9.0"), "a/main.tf": CALL, "b/main.tf": CALL + NEGATIVE, "c/main.tf": ""}
    )
    results = upgrade(shared, "-r", "--leave-behind", "--bump", "--no-rehearse")
    assert [(each["roots"], each["left_behind"]) for each in results] == [(["a", "b"], True), (["c"], False)]
    assert releases(shared, "a", "b", "c") == ["1.9.7", "1.9.7", "1.11.4"]
    assert (shared.project / "module/main.tf").read_text() == requiring("~> 1.9.0")


def test_leave_behind_changes_nothing_in_a_dry_run_or_where_no_root_can_move(shared):
    declare_stateless(shared)
    shared.write({"a/main.tf": "", "b/main.tf": NEGATIVE})
    before = snapshot(shared.project)
    assert "would get b/.terraform-version" in shared.tfwrap("upgrade", "-r", "--leave-behind", "--dry-run").stdout
    assert snapshot(shared.project) == before
    shared.write({"a/main.tf": NEGATIVE})
    before = snapshot(shared.project)
    shared.tfwrap("upgrade", "-r", "--leave-behind", "--to", "1.11.4", status=1)
    assert snapshot(shared.project) == before


def test_one_root_that_differs_is_listed_beside_those_that_agree(box):
    declare_stateless(box)
    only_have(box, "1.9.8", "1.15.5")
    box.write({".terraform-version": "1.9.8\n", "bad/main.tf": 'output "o" {\n  value = yamldecode("1_0")\n}\n'})
    box.write({f"{name}/main.tf": 'resource "terraform_data" "a" {}\n' for name in ("new", "gone", "same")})
    for name in ("gone", "same"):
        apply(box, "1.9.8", cwd=box.project / name)
    box.write({"gone/main.tf": ""})
    lines = [line.strip() for line in box.tfwrap("upgrade", "-r", "--to", "1.15.5", status=1).stdout.splitlines()]
    start = lines.index("in bad:")
    assert lines[start + 1 : start + 7] == [
        "+ output.o (1.9.8 also plans to create it)",
        "value changes",
        "bad: differs in output.o; both plan 0 to add, 0 to change, 0 to destroy",
        "gone: agrees; both plan 0 to add, 0 to change, 1 to destroy",
        "new: agrees; both plan 1 to add, 0 to change, 0 to destroy",
        "same: agrees; both plan 0 to add, 0 to change, 0 to destroy",
    ]
    assert lines[-1] == "4 roots: 0 moved, 3 held back, 0 up to date, 1 failed"


def test_a_deprecation_is_one_line_for_all_roots_and_names_its_fix(shared):
    settings = 'bucket = "b"\n    key = "k"\n    force_path_style = true'
    shared.mirror.add_stand_ins("1.5.7")
    shared.write({".terraform-version": "1.5.7\n"})
    shared.write({f"{name}/main.tf": f'terraform {{\n  backend "s3" {{\n    {settings}\n  }}\n}}\n' for name in "ab"})
    text = shared.tfwrap("upgrade", "-r", "--no-rehearse").stdout
    (line,) = [line for line in text.splitlines() if "force_path_style" in line]
    assert "(a/main.tf:5 and b/main.tf:5)" in line
    assert line.endswith("`tfwrap fix --version 1.11.4` has a fix")
