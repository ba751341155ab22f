"""The commands that add, list, pin and remove releases."""

import json
import shutil

import pytest

from tests.support import binaries
from tests.support.mirror import PLATFORM, Mirror, stand_in


@pytest.fixture
def box(box):
    box.mirror.add_stand_ins("1.1.1", "1.5.7", "1.9.7", "1.9.8", "1.10.0", "tofu 1.11.5")
    return box


def test_install_list_and_uninstall(box):
    box.have("1.3.9", real=False)
    box.tfwrap("install", "v1.5.7", "1.9", "latest:^1.1.1$")
    box.tfwrap("install", "--tool", "opentofu", "latest")
    rows = [line.split()[:3] for line in box.tfwrap("list").stdout.splitlines()]
    assert rows == [
        *(
            ["terraform", release, origin]
            for release, origin in (("1.9.8", "tfwrap"), ("1.5.7", "tfwrap"), ("1.3.9", "tfenv"), ("1.1.1", "tfwrap"))
        ),
        ["opentofu", "1.11.5", "tfwrap"],
    ]
    assert "belongs to tfenv" in box.tfwrap("uninstall", "1.5.7", "1.3.9", status=1).stderr
    box.tfwrap("uninstall", "latest", "v1.1.1")
    assert box.installed() == ["1.11.5", "1.5.7"]
    box.tfwrap("install", "../../x", status=2)


def test_list_remote_marks_known_regressions(box):
    assert "any configuration: empty-state-after-graph-error" in box.tfwrap("list", "--remote").stdout.splitlines()[-1]
    newest = json.loads(box.tfwrap("list", "--remote", "--json").stdout)[0]
    assert newest["version"] == "1.10.0"
    assert "import-for-each-single-resource" in newest["regressions"]


def test_add_takes_in_a_real_binary_and_refuses_anything_else(box):
    assert "added OpenTofu 1.9.1" in box.tfwrap("add", binaries.real("tofu 1.9.1")).stdout
    assert (box.running("tofu", env={"TFWRAP_VERSION": "1.9.1"}), box.mirror.requests) == ("1.9.1", [])
    for path in (shutil.which("terraform", path=box.env["PATH"]), shutil.which("true"), "missing"):
        box.tfwrap("add", path, status=2)


def test_prune_keeps_what_is_used_and_what_cannot_be_downloaded_again(box):
    box.tfwrap("add", box.program(box.root / "own", stand_in("1.2.3")))
    box.write({"kept/.terraform-version": "1.5.7", "gone/.terraform-version": "1.9.7"})
    for name in ("kept", "gone"):
        box.running(cwd=box.project / name)
    shutil.rmtree(box.project / "gone")
    box.tfwrap("install", "1.9.8", "1.10.0")
    box.tfwrap("use", "1.9.8")
    assert box.tfwrap("prune", "--dry-run").stdout == "would remove Terraform 1.10.0\nwould remove Terraform 1.9.7\n"
    box.tfwrap("prune")
    assert box.installed() == ["1.2.3", "1.5.7", "1.9.8"]


@pytest.mark.parametrize(
    ("files", "args", "name", "text"),
    [
        ({}, ["v1.5.7"], ".terraform-version", "1.5.7\n"),
        ({}, [], ".terraform-version", "1.9.8\n"),
        ({".terraform-version": "# why\nlatest # x\n"}, ["1.9"], ".terraform-version", "# why\n1.9 # x\n"),
        ({".terraform-version": "# why\njunk!\n"}, ["1.5.7"], ".terraform-version", "# why\n1.5.7\n"),
        ({"mise.toml": '[tools]\nterraform = "1"\n'}, ["1.5.7"], "mise.toml", '[tools]\nterraform = "1.5.7"\n'),
        ({}, ["--tool", "opentofu", "1.11.5"], ".opentofu-version", "1.11.5\n"),
    ],
)
def test_pin(box, files, args, name, text):
    box.write(files)
    box.tfwrap("pin", *args)
    assert {path.name: path.read_text() for path in box.project.iterdir()} == {name: text}


@pytest.mark.parametrize("served", ["file", "path", "http"])
def test_a_mirror_is_static_and_still_signed(box, served):
    box.mirror.add_real("1.5.7")
    copy = box.root / "a mirror"
    box.tfwrap("mirror", copy, "1.5.7")
    box.tfwrap("mirror", copy, "1.9", "--platform", PLATFORM)
    box.tfwrap("mirror", copy, "1.11.5", "--tool", "opentofu")
    assert "no build for plan9_386" in box.tfwrap("mirror", copy, "1.9.7", "--platform", "plan9_386", status=1).stderr
    with Mirror() as static:
        static.files = {f"/{path.relative_to(copy)}": path for path in copy.rglob("*") if path.is_file()}
        box.env["TFWRAP_MIRROR"] = {"file": copy.as_uri(), "path": copy, "http": static.url}[served]
        assert (box.running(), box.running("tofu")) == ("1.9.8", "1.11.5")
        assert "not a trusted" in box.tfwrap("install", "1.5.7", env={"TFWRAP_SIGNING_KEY": None}, status=1).stderr
        assert box.running(env={"TFWRAP_VERSION": "1.5.7"}) == "1.5.7"
