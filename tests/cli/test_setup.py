"""`setup`, `doctor`, completion and settings: getting tfwrap to work on a machine."""

import shutil
from pathlib import Path

import pytest

from tests.support.mirror import stand_in


@pytest.fixture
def box(box):
    box.mirror.add_stand_ins("1.1.1", "1.5.7", "1.9.7", "1.9.8", "1.10.0", "tofu 1.11.5")
    return box


def test_doctor(box):
    assert "problem" not in box.tfwrap("doctor").stdout
    shadow = box.program(box.root / "first/terraform", stand_in("1.5.7"))
    box.write({".terraform-version": "1.9.8", ".tool-versions": "terraform 1.5.7"})
    box.mirror.files.clear()
    report = box.tfwrap("doctor", status=1, env={"PATH": f"{shadow.parent}:{box.env['PATH']}"}).stdout
    problems = [line for line in report.splitlines() if line.startswith("problem")]
    for line, words in zip(problems, (f"shadowed by {shadow}", "unreachable", "conflicts with 1.5.7"), strict=True):
        assert words in line


def test_setup_replaces_only_its_own_files(box):
    assert f"export PATH={box.store}/bin:" in box.tfwrap("setup").stdout
    box.tfwrap("setup")
    real = box.program(box.root / "real", stand_in("1.5.7"))
    (box.root / "bin").mkdir()
    (box.root / "bin/terraform").symlink_to(real)
    assert "not a tfwrap shim" in box.tfwrap("setup", "--dir", box.root / "bin", status=1).stderr
    box.tfwrap("setup", "--dir", box.root / "bin", "--force")
    assert real.read_bytes() == stand_in("1.5.7")
    assert box.running(box.root / "bin/terraform") == "1.9.8"


def test_a_link_to_tfwrap_named_terraform_is_a_shim(box):
    (link := box.root / "terraform").symlink_to(Path(shutil.which("tfwrap", path=box.env["PATH"])))
    assert box.running(link) == "1.9.8"


@pytest.mark.parametrize(
    ("words", "offered"), [("tfwrap u", "upgrade use uninstall"), ("tfwrap check --rec", "--recursive")]
)
def test_completion_for_tfwrap(box, words, offered):
    env = {"_TFWRAP_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": words.count(" ")}
    assert box.tfwrap(env=env).stdout.split() == offered.split()


@pytest.mark.parametrize(
    ("env", "text", "message"),
    [
        ({"TFWRAP_OFFLINE": "maybe"}, "", "TFWRAP_OFFLINE must be true or false"),
        ({}, 'miror = "x"', "miror is not a setting"),
        ({}, "timeout = -1", "timeout must be a number of seconds"),
    ],
)
def test_a_bad_setting_is_named(box, env, text, message):
    box.write({box.store / "config.toml": text})
    assert message in box.terraform("version", env=env, status=1).stderr
