"""Which files an upgrade moves, and what it reports. The releases are stand-ins, which pass every rehearsal."""

import pytest

from tests.upgrading import requiring, upgrade

PIN = "\ufeff# ours\r\nnodejs 20.1.0\r\nterraform v1.9.7  # why\r\n"
NEGATIVE = 'output "o" {\n  value = element(["a", "b"], -1)\n}\n'


@pytest.fixture
def box(box):
    box.mirror.add_stand_ins("1.9.7", "1.9.8", "1.10.0", "1.10.5", "1.11.4", "1.12.0", "2.0.0-rc1")
    box.write({"main.tf": "", ".tool-versions": PIN})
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
    assert text.startswith("### moved Terraform 1.9.7 to 1.10.5 in .tool-versions\n\n**Evidence**")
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
