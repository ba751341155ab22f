import json
import os
import random
import subprocess

import pytest

from tests.support import synthetic
from tests.support.files import write_files
from tests.support.rule_fixtures import engine_for
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.language import folder

FAULT = 'provider "null" {\n  count = 1\n}\n'


def found(root, env=None):
    engine = engine_for(TERRAFORM, root, env=env)
    findings = engine.findings(Version(1, 15, 5))
    assert engine.failures == {}
    return [f"{f.rule.id} {os.path.relpath(f.hit.place.file.path, root)}:{f.hit.place.line}" for f in findings]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            dict.fromkeys(
                (".hidden.tf", "main.tf~", "#main.tf#", ".#main.tf", "main.tf.bak", "main.tofu", "a.tf/x"), FAULT
            ),
            [],
        ),
        ({"main.tf": "\ufeff# c\r\n\r\n" + FAULT.replace("\n", "\r\n")}, ["provider-count main.tf:4"]),
        ({"main.tf": f"/*\n{FAULT}*/\nlocals {{\n  x = <<E\n{FAULT}E\n}}\n"}, []),
        (
            {"main.tf.json": '{"provider": [{"null": [{},\n {"//": "c",\n "count": 1}]}]}'},
            ["provider-count main.tf.json:3"],
        ),
        ({"main.tf": 'provider "null" {}\n', "a_override.tf": "\n" + FAULT}, ["provider-count a_override.tf:3"]),
        (
            {
                "main.tf": 'module "m" {\n  source = "./a"\n}\n',
                "override.tf.json": '{"module": {"m": {"source": "./b"}}}',
            }
            | {"a/main.tf": FAULT, "b/main.tf": "\n" + FAULT},
            ["provider-count b/main.tf:3"],
        ),
    ],
)
def test_files_are_loaded_as_the_binary_loads_them(tmp_path, files, expected):
    assert found(write_files(tmp_path, files)) == expected


@pytest.mark.parametrize(
    ("call", "recorded", "fresh"),
    [
        ('source = "a/b/c"\n  version = "~> 1.2"', {"Source": "registry.terraform.io/a/b/c", "Version": "1.4.0"}, True),
        (
            'source = "a/b/c"\n  version = "~> 2.0"',
            {"Source": "registry.terraform.io/a/b/c", "Version": "1.4.0"},
            False,
        ),
        ('source = "a/b/d"', {"Source": "registry.terraform.io/a/b/c", "Version": "1.4.0"}, False),
        ('source = "github.com/o/r//sub?ref=v1"', {"Source": "git::https://github.com/o/r.git//sub?ref=v1"}, True),
        ('source = "git@example.com:o/r.git?ref=v1"', {"Source": "git::ssh://git@example.com/o/r.git?ref=v1"}, True),
        ('source = "github.com/o/r?ref=v2"', {"Source": "git::https://github.com/o/r.git?ref=v1"}, False),
    ],
)
def test_an_installed_module_counts_only_while_its_call_is_unchanged(tmp_path, call, recorded, fresh):
    manifest = json.dumps({"Modules": [{"Key": "outer.m", "Dir": "data/modules/m", **recorded}]})
    files = {
        "main.tf": 'module "outer" {\n  source = "./outer"\n}\n',
        "outer/main.tf": f'module "m" {{\n  {call}\n}}\n',
    }
    write_files(tmp_path, files | {"data/modules/modules.json": manifest, "data/modules/m/main.tf": FAULT})
    assert found(tmp_path, {"TF_DATA_DIR": "data"}) == ["provider-count data/modules/m/main.tf:2"] * fresh
    assert found(tmp_path) == []


def test_a_remote_module_is_unknown_until_a_real_init_and_while_it_is_being_replaced(box):
    repository = write_files(box.root / "module", {"main.tf": 'output "o" {\n  value = element(["a", "b"], -1)\n}\n'})
    for args in (
        ["init", "-q"],
        ["add", "."],
        ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm."],
    ):
        subprocess.run(["git", *args], cwd=repository, check=True)
    box.have("1.9.8")
    box.write({"main.tf": f'module "m" {{\n  source = "git::file://{repository}"\n}}\n', ".terraform-version": "1.9.8"})
    assert ("module-not-installed", "module.m") in [(f["rule"], f["message"][:8]) for f in box.findings(status=0)]
    box.terraform("init")
    assert [(f["rule"], f["file"]) for f in box.findings(status=1) if f["severity"] == "error"] == [
        ("element-negative-index", ".terraform/modules/m/main.tf")
    ]
    box.write({".terraform/modules/m/old.tf": FAULT})
    box.terraform("init", "-upgrade")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"main.tf": 'module "m" {\n  source = "./"\n}\n'}, "leads back to it"),
        ({"main.tf": 'module "m" {\n  source = "./loop/loop"\n}\n'}, ""),
        ({"main.tf": random.Random(0).randbytes(200_000)}, ""),
        ({"main.tf": b'locals {\n  x = "\xff\xfe"\n}\n', "x.tf.json": b'{"\xff": \x00'}, ""),
        ({"main.tf": "x = <<" + "E" * 5000 + "\n"}, ""),
        ({"main.tf": b"#" * (16 * 2**20 + 1)}, "larger than 16 MiB"),
        ({"main.tf": "a {\n" * 5000 + "}\n" * 5000}, "nested more than 100 deep"),
        ({"main.tf.json": '{"locals": {"x": ' + "[" * 50_000 + "]" * 50_000 + "}}"}, "nested more than 100 deep"),
        (
            {"main.tf": "locals {\n  x = " + "[" * 50_000 + "list(1)" + "]" * 50_000 + "\n}\n"},
            "nested more than 100 deep",
        ),
        ({"main.tf": 'locals {\n  a = local.b\n  b = local.a\n}\nresource "a" "b" {\n  count = local.a\n}\n'}, ""),
        (synthetic.shared(40), ""),
        (synthetic.deep(1200), ""),
    ],
)
def test_whatever_is_in_the_files_the_command_runs(box, files, said):
    box.have("1.9.8", real=False)
    box.write(files | {".terraform-version": "1.9.8"})
    (box.project / "loop").symlink_to("loop")
    (box.project / "loop.tf").symlink_to("loop.tf")
    os.mkfifo(box.project / "pipe.tf")
    result = box.terraform("plan")
    assert result.stdout == "Terraform v1.9.8\nplan\n"
    assert said in result.stderr
    assert ("not checked" in result.stderr) == bool(said) == bool(result.stderr)
    box.tfwrap("check")


def test_one_edit_parses_one_file(tmp_path, monkeypatch):
    parsed = []
    parse = folder._parse
    monkeypatch.setattr(folder, "_parse", lambda source, is_json: parsed.append(source) or parse(source, is_json))
    for files in ({"a.tf": "# a", "b.tf": "# b"}, {"b.tf": "# c"}):
        write_files(tmp_path, files)
        folder.read_folder(World({"TFWRAP_HOME": str(tmp_path)}, str(tmp_path)), TERRAFORM, str(tmp_path))
    assert parsed == [b"# a", b"# b", b"# c"]
