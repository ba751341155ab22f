import hashlib
import tomllib

import pytest

from tests.support.mirror import PLATFORM, stand_in, zipped

# As format 1 was first written. Every later tfwrap must open it.
FORMAT_1 = """\
# Written by `tfwrap lock` and `tfwrap upgrade`. Commit it.
format = 1

[terraform]
version = "1.9.8"

[terraform.sha256]
"terraform_1.9.8_{platform}.zip" = "{checksum}"
"""


@pytest.fixture
def box(box):
    box.mirror.add_stand_ins("1.9.7", "1.9.8")
    box.write({".terraform-version": "1.9\n", "main.tf": ""})
    return box


def test_lock_records_every_platform_and_holds_the_release(box):
    box.tfwrap("lock")
    table = tomllib.loads((box.project / ".tfwrap.lock").read_text())
    assert table["terraform"]["version"] == "1.9.8"
    assert table["terraform"]["sha256"] == {
        path.rpartition("/")[2]: hashlib.sha256(data).hexdigest()
        for path, data in box.mirror.files.items()
        if path.endswith(".zip") and "1.9.8" in path
    }
    box.mirror.add_stand_ins("1.9.9")
    assert box.terraform("init", "-upgrade").stdout.startswith("Terraform v1.9.8")


@pytest.mark.parametrize("retype", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_format_1_opens(box, retype):
    checksum = hashlib.sha256(box.mirror.files[f"/terraform/1.9.8/terraform_1.9.8_{PLATFORM}.zip"]).hexdigest()
    box.write({"../.tfwrap.lock": retype(FORMAT_1.format(platform=PLATFORM, checksum=checksum))})
    assert (box.running(), box.which()["source"]) == ("1.9.8", "../.tfwrap.lock")


@pytest.mark.parametrize("installed_first", [False, True])
def test_an_archive_that_is_signed_but_not_the_locked_one_never_runs(box, installed_first):
    box.tfwrap("lock")
    box.mirror.add("1.9.8", {f"{PLATFORM}.zip": zipped({"terraform": stand_in("1.9.8") + b"# changed"})})
    if installed_first:
        box.tfwrap("install", "1.9.8", cwd=box.root)
    result = box.terraform("version", status=1)
    assert f"different checksum for terraform_1.9.8_{PLATFORM}.zip" in result.stderr
    assert (result.stdout, bool(box.installed())) == ("", installed_first)


def test_a_lock_that_the_pin_has_left_behind_is_passed_over_and_said_to_be(box):
    box.tfwrap("lock")
    box.write({".terraform-version": "< 1.9.8"})
    result = box.terraform("version")
    assert result.stdout.startswith("Terraform v1.9.7")
    assert "tfwrap lock" in result.stderr


def test_both_tools_share_the_file(box):
    box.mirror.add_stand_ins("tofu 1.11.5")
    box.tfwrap("lock")
    box.tfwrap("lock", "--tool", "opentofu")
    assert set(tomllib.loads((box.project / ".tfwrap.lock").read_text())) == {"format", "terraform", "opentofu"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is damaged"),
        ("<<<<<<< HEAD\nformat = 1", "not valid TOML"),
        ('format = 1\n[terraform]\nversion = "../../x"\nsha256 = { a = "b" }', "is damaged"),
        ('format = 1\n[terraform]\nversion = "1.9.8"', "is damaged"),
        ("format = 3", "needs a newer tfwrap"),
        ("format = 2", "is damaged"),
        (f'format = 1\n[modules.a]\nsource = "a/b/c"\nsha256 = "{"0" * 64}"', "is damaged"),
        ('format = 2\n[modules.a]\nsource = "a/b/c"', "is damaged"),
        (f'format = 2\n[modules."../a"]\nsource = "a/b/c"\nsha256 = "{"0" * 64}"', "is damaged"),
        (f'format = 2\n[modules.a]\nsource = "a/b/c"\nfolder = "a/../.."\nsha256 = "{"0" * 64}"', "is damaged"),
    ],
)
def test_a_damaged_lock_stops_the_command_and_is_left_as_it_is(box, text, message):
    box.write({".tfwrap.lock": text})
    for command in (["terraform", "plan"], ["tfwrap", "lock"]):
        assert message in box.run(*command, status=1).stderr
    assert (box.project / ".tfwrap.lock").read_text() == text
