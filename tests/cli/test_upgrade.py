"""Which files an upgrade moves, and what it reports. The releases are stand-ins, which pass every rehearsal."""

import json
import re

import pexpect
import pytest

from tests.support.upgrading import declare_stateless, git, requiring, snapshot, upgrade, upgrade_one

PIN = "\ufeff# ours\r\nnodejs 20.1.0\r\nterraform v1.9.7  # why\r\n"
NOTES = "([release notes](https://github.com/hashicorp/terraform/releases/tag/v1.10.5))"
NEGATIVE = 'output "o" {\n  value = element(["a", "b"], -1)\n}\n'


@pytest.fixture
def box(box):
    box.mirror.add_stand_ins("1.9.7", "1.9.8", "1.10.0", "1.10.5", "1.11.4", "1.12.0", "2.0.0-rc1")
    box.write({"main.tf": "", ".tool-versions": PIN})
    declare_stateless(box)
    return box


@pytest.mark.parametrize(
    ("args", "release"),
    [
        ([], "1.11.4"),
        (["--minor"], "1.11.4"),
        (["--patch"], "1.9.8"),
        (["--to", "1.10"], "1.10.5"),
        (["--to", "1.12.0"], "1.12.0"),
        (["--dry-run"], "1.9.7"),
    ],
)
def test_only_the_value_in_the_pin_file_changes(box, args, release):
    box.tfwrap("upgrade", *args)
    assert (box.project / ".tool-versions").read_bytes().decode() == PIN.replace("1.9.7", release)
    assert box.running() == release


def test_the_table_shows_what_each_candidate_breaks_and_fixes(box):
    box.copy("import-for-each-single-resource/bad")
    box.write({"more.tf": NEGATIVE})
    (result,) = upgrade(box, "--dry-run")
    rows = {each["version"]: (each["verdict"], each["breaks"], each["fixes"]) for each in result["candidates"]}
    element = ["element-negative-index (more.tf:2)"]
    assert (result["from"], result["to"], result["files"]) == ("1.9.7", "1.10.5", [".tool-versions"])
    assert rows["1.12.0"] == ("is still waiting for its first patch", [], element)
    assert rows["1.11.4"] == ("breaks", element, [])
    assert rows["1.10.5"] == ("chosen", [], element)
    assert "import-for-each-single-resource (main.tf:1)" in rows["1.10.0"][1]


def test_markdown_keeps_names_as_text(box):
    box.write({"a|<b>@you.tf": NEGATIVE})
    text = box.tfwrap("upgrade", "--format", "markdown").stdout
    assert text.startswith(
        f"### moved Terraform 1.9.7 to 1.10.5 in .tool-versions {NOTES}\n- **Why:** it went no further"
    )
    assert r"(a\|\<b\>@&#8203;you.tf:2)" in text


@pytest.mark.parametrize("files", [{"main.tf": NEGATIVE}, {"main.tf": requiring("!= 1.11.4")}])
def test_to_refuses_a_release_that_breaks_it(box, files):
    box.write(files)
    assert "nothing was changed" in box.tfwrap("upgrade", "--to", "1.11.4", status=1).stderr
    assert box.running() == "1.9.7"


def test_a_floating_pin_is_left_alone_and_its_lock_moves(box):
    box.tfwrap("lock")
    box.write({".tool-versions": "terraform latest:^1\\.\\(9\\|10\\)"})
    assert upgrade(box)[0]["files"] == [".tfwrap.lock"]
    assert box.which()["source"] == ".tfwrap.lock"
    assert box.running() == "1.10.5"
    assert "terraform_1.10.5_freebsd_arm.zip" in (box.project / ".tfwrap.lock").read_text()
    assert upgrade(box)[0]["to"] is None


def test_with_neither_it_moves_what_this_directory_runs_on(box):
    box.terraform("apply")
    (box.project / ".tool-versions").unlink()
    assert box.running() == "1.9.7"
    box.tfwrap("upgrade", "--patch")
    assert box.running() == "1.9.8"


def test_a_lock_is_not_written_from_checksums_that_do_not_verify(box):
    box.tfwrap("lock")
    box.mirror.files["/terraform/1.11.4/terraform_1.11.4_SHA256SUMS"] += b"\n"
    box.tfwrap("upgrade", status=1)
    assert box.running() == "1.9.7"
    assert "1.11.4" not in (box.project / ".tfwrap.lock").read_text()


def test_a_shared_pin_moves_only_as_far_as_every_root_under_it_can(box):
    box.write({"a/main.tf": "", "b/main.tf": NEGATIVE})
    (result,) = upgrade(box, cwd=box.project / "a")
    assert (result["to"], sorted(result["roots"])) == ("1.10.5", [".", "..", "../b"])


def test_recursive_moves_each_pin_and_one_broken_root_hides_nothing(box):
    box.write({"a/main.tf": NEGATIVE, "a/.terraform-version": "1.9.8", "b/main.tf": "", "b/.terraform-version": "?"})
    results = upgrade(box, "--recursive", status=1)
    assert [(each["roots"], each["to"]) for each in results] == [(["."], "1.11.4"), (["a"], "1.10.5"), (["b"], None)]


def read(box, name):
    return (box.project / name).read_bytes().decode()


def test_pins_that_agree_move_together_and_one_that_differs_stays(box):
    box.write({".terraform-version": "1.9.7\n", "mise.toml": '[tools]\nterraform = "1.9.7"\n', ".tfswitchrc": "1.5.7"})
    assert sorted(upgrade_one(box)["files"]) == [".terraform-version", ".tool-versions", "mise.toml"]
    assert (read(box, "mise.toml"), read(box, ".tfswitchrc")) == ('[tools]\nterraform = "1.11.4"\n', "1.5.7")


def test_a_pin_that_a_nearer_one_hides_is_left_to_the_other_roots(box):
    box.write({"a/main.tf": "", "a/.tool-versions": "terraform 1.9.7"})
    assert upgrade_one(box, "a")["roots"] == ["a"]
    assert read(box, ".tool-versions") == PIN


def test_a_folder_with_only_the_pin_stands_for_the_roots_below_it(box):
    (box.project / "main.tf").unlink()
    box.write({"a/main.tf": "", "b/main.tf": NEGATIVE})
    result = upgrade_one(box)
    assert (result["roots"], result["to"]) == (["a", "b"], "1.10.5")


def test_a_range_holds_an_upgrade_by_name_and_moves_for_to(box):
    box.write({"main.tf": "# 1.9.0\r\n" + requiring("~> 1.9.0")})
    text = box.tfwrap("upgrade", "--fail-if-held", status=3).stdout
    assert (
        "1.10.0 to 1.12.0 (4 releases): is outside required_version ~> 1.9.0 (main.tf:3); `--bump` or `--to V`" in text
    )
    assert box.running() == "1.9.8"
    box.tfwrap("upgrade", "--to", "1.11")
    assert read(box, "main.tf") == "# 1.9.0\r\n" + requiring("~> 1.11.0")


def test_to_leaves_a_range_that_allows_one_of_its_releases(box):
    box.write({"main.tf": requiring("< 1.10.3")})
    assert upgrade_one(box, "--to", "1.10")["to"] == "1.10.0"
    assert read(box, "main.tf") == requiring("< 1.10.3")


def test_a_floating_pin_moves_for_to_and_keeps_its_form(box):
    box.write({".tool-versions": "terraform 1.9\n"})
    box.tfwrap("lock")
    box.tfwrap("upgrade", "--to", "1.10.5")
    assert (read(box, ".tool-versions"), box.running()) == ("terraform 1.10\n", "1.10.5")


CALL = 'module "m" {\n  source = "../module"\n}\n'


@pytest.mark.parametrize(("constraint", "roots"), [("1.9.7", ["a", "b"]), ("~> 1.9.0", ["a", "b"]), ("< 1.10", ["a"])])
def test_a_constraint_in_a_shared_module_brings_in_the_roots_that_it_would_stop(box, constraint, roots):
    (box.project / ".tool-versions").unlink()
    box.write({"module/main.tf": requiring(constraint)})
    for name in "ab":
        box.write({f"{name}/main.tf": CALL, f"{name}/.terraform-version": "1.9.7"})
    git(box, "git init -q")
    assert upgrade_one(box, "a", "--to", "1.10.5")["roots"] == roots
    for name in "ab":
        box.tfwrap("check", name)


def test_only_gives_one_root_a_pin_and_a_lock_of_its_own(box):
    box.write({"a/main.tf": "", "b/main.tf": NEGATIVE})
    box.tfwrap("lock")
    shared = read(box, ".tfwrap.lock")
    assert upgrade_one(box, "--only", "a")["files"] == ["a/.terraform-version", "a/.tfwrap.lock"]
    assert [box.running(cwd=box.project / name) for name in "ab"] == ["1.11.4", "1.9.7"]
    assert (read(box, ".tool-versions"), read(box, ".tfwrap.lock")) == (PIN, shared)
    box.tfwrap("check", "a")


@pytest.mark.parametrize("files", [{"a/inner/main.tf": ""}, {"module/main.tf": requiring("1.9.7")}])
def test_only_refuses_when_another_root_would_move_too(box, files):
    box.write({"a/main.tf": CALL, "b/main.tf": CALL, "module/main.tf": ""} | files)
    before = snapshot(box.project)
    assert "--only cannot move" in box.tfwrap("upgrade", "--only", "a", status=1).stderr
    assert snapshot(box.project) == before


def test_a_move_that_cannot_be_finished_is_undone(box):
    box.write({"main.tf": requiring("1.9.7"), ".opentofu-version": "1.6.2"})
    box.mirror.add_stand_ins("tofu 1.9.1")
    before = {path: path.read_bytes() for path in box.project.rglob("*") if path.is_file()}
    stderr = box.tfwrap("upgrade", "--tool", "terraform", "--switch-to", "opentofu", status=1).stderr
    assert "the pin 1.6.2 (.opentofu-version:1) would keep . from 1.9.1" in stderr
    assert {path: path.read_bytes() for path in box.project.rglob("*") if path.is_file()} == before


def test_the_report_leads_with_the_verdict_names_each_root_and_ends_with_totals(box):
    box.write({f"{name}/main.tf": "" for name in "abcde"} | {"e/main.tf": NEGATIVE})
    lines = box.tfwrap("upgrade", "-r", "--no-rehearse", "--format", "markdown").stdout.splitlines()
    assert lines[0] == f"### ., a and 4 more: moved Terraform 1.9.7 to 1.10.5 in .tool-versions {NOTES}"
    assert lines[6] == "- rules: the catalogue alone; no binary has confirmed it"
    assert "- from 1.9.7: ., a, b, c, d and e" in lines
    (held,) = [line for line in lines if line.startswith("- 1.11.4")]
    assert "breaks on element-negative-index (e/main.tf:2): " in held
    assert "<https://github.com/" in held
    assert lines[-1] == "**Totals:** 6 roots: 6 moved (6 not to the newest), 0 held back, 0 up to date, 0 failed"
    assert box.installed() == []


def test_a_report_says_once_what_many_roots_share(box):
    for index in range(150):
        box.write({f"root{index}/main.tf": NEGATIVE, f"root{index}/.tool-versions": "terraform 1.9.7"})
    text = box.tfwrap("upgrade", "-r", "--dry-run", "--no-rehearse", "--format", "markdown").stdout
    assert text.count("breaks on element-negative-index (root0/main.tf:2, root1/main.tf:2 and 148 more)") == 1
    assert {f"root{index}" for index in range(150)} <= set(re.findall(r"root\d+", text))
    assert len(text) < 5_000


def test_progress_is_a_line_for_each_root_in_a_log_and_is_erased_on_a_terminal(box):
    box.write({"a/main.tf": ""})
    assert sorted(box.tfwrap("upgrade", "--dry-run").stderr.splitlines()) == [
        "tfwrap: rehearsed 1.11.4 in a: passes `validate`; no plan",
        "tfwrap: rehearsed 1.11.4: passes `validate`; no plan",
    ]
    environ = box.environment({"TERM": "xterm"})
    shown = pexpect.run("tfwrap upgrade", cwd=box.project, env=environ, timeout=120, encoding="utf-8")
    assert "rehearsing 1.11.4" in shown
    assert "moved Terraform 1.9.7 to 1.11.4" in shown


@pytest.mark.parametrize(
    "line",
    ["--force", "--patch --minor", "--patch --to 1.9", "--only -r", "--require-plan --no-rehearse", "--to system"],
)
def test_options_that_contradict_are_refused(box, line):
    assert box.tfwrap("upgrade", *line.split(), status=2).stdout == ""


def test_list_remote_says_which_releases_the_catalogue_does_not_know(box):
    box.mirror.add_stand_ins("1.99.1")
    listing = box.tfwrap("list", "--remote")
    marks = {line.split()[0]: line for line in listing.stdout.splitlines()}
    assert "not known to the catalogue, which ends at 1." in marks["1.99.1"]
    assert "not known" not in marks["1.9.8"]
    assert "evidence: rules" in listing.stderr
    assert "install a newer tfwrap" in listing.stderr
    entries = json.loads(box.tfwrap("list", "--remote", "--json").stdout)
    known = {each["version"]: each["evidence"]["known_to_catalogue"] for each in entries}
    assert (known["1.99.1"], known["2.0.0-rc1"], known["1.9.8"]) == (False, False, True)


def test_two_tools_in_one_pin_file_both_move(box):
    box.mirror.add_stand_ins("tofu 1.9.1", "tofu 1.11.5")
    box.write({".tool-versions": "terraform 1.9.7\nopentofu 1.9.1\n", "a/main.tofu": ""})
    box.tfwrap("upgrade", "--recursive", "--no-rehearse")
    assert read(box, ".tool-versions") == "terraform 1.11.4\nopentofu 1.11.5\n"


def test_a_file_that_is_edited_during_the_rehearsal_is_not_overwritten(box):
    edit = f"#!/bin/sh\necho 'terraform 1.5.7' > {box.project}/.tool-versions\n"
    box.program(box.home / ".tfenv/versions/1.11.4/terraform", edit.encode())
    assert ".tool-versions was edited during the rehearsal" in box.tfwrap("upgrade", status=1).stderr
    assert read(box, ".tool-versions") == "terraform 1.5.7\n"


def test_a_folder_with_no_configuration_points_to_recursive(box):
    (box.project / "main.tf").unlink()
    box.write({"a/main.tf": ""})
    assert "Next: add `--recursive`" in box.tfwrap("upgrade", "--modules").stdout
