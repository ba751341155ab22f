"""An edit changes what it means to, and leaves the file as `fmt` would."""

import json
import random
import subprocess

import hcl2
import pytest

from tests.mending.projects import output, resource, variable
from tests.mending.reading import mended
from tests.support import binaries
from tfwrap.assessment.mends import Mend, MendKind

POLICY = '<<EOT\n{\n  "a": 1\n}\nEOT'
TAGS = '{\n    team = "a"\n  }'
COMMENT = "# Version 2.0.0 has other defaults. These keep the old ones."
MOVE = Mend(MendKind.MOVE_OBJECT, "module.m", "module.m.a.old", "module.m.a.new")
UNIT = 'terraform {\n  source = "SOURCE"\n}\n'


def version(name, more=""):
    return variable(name, "null") + resource("a", f"var.{name}") + output(f"{name}_id", "terraform_data.a.id") + more


OLD = version("old", variable("dropped", "null") + variable("also_dropped", "null"))
NEW = version("much_newer")
OLD_WITH_DEFAULT, NEW_WITH_DEFAULT = OLD + variable("size", "1"), NEW + variable("size", "2")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            'module "m" { source = "SOURCE" }',
            f'module "m" {{\n  source = "SOURCE"\n\n  {COMMENT}\n  size = 1\n}}',
        ),
        (
            '\ufeffmodule "m" {\r\n  source = "SOURCE" # a\r\n  old    = 1\r\n  # last\r\n}\r\n',
            f'\ufeffmodule "m" {{\r\n  source     = "SOURCE" # a\r\n  much_newer = 1\r\n  # last\r\n\r\n  {COMMENT}\r\n'
            "  size = 1\r\n}\r\n",
        ),
        (
            'module "m" {\n\tsource = "SOURCE"\n\n\tdropped = 1 # why\n}\n',
            f'module "m" {{\n\tsource = "SOURCE"\n\n\t# why\n\n\t{COMMENT}\n\tsize = 1\n}}\n',
        ),
    ],
)
def test_a_call_keeps_its_own_layout(tmp_path, before, after):
    assert mended(tmp_path, OLD_WITH_DEFAULT, NEW_WITH_DEFAULT, {"main.tf": before}).files == {"main.tf": after}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", f"\ninputs = {{\n  {COMMENT}\n  size = 1\n}}\n"),
        ("inputs = {}\n", f"inputs = {{\n  {COMMENT}\n  size = 1\n}}\n"),
        (
            'inputs = merge({ "old" = 1 }, { dropped = 1, old = 2 })\n',
            f'inputs = merge({{ "much_newer" = 1 }}, {{\n  much_newer = 2\n\n  {COMMENT}\n  size = 1\n}})\n',
        ),
        ("inputs = {\n  a = 1 }\n", f"inputs = {{\n  a = 1\n\n  {COMMENT}\n  size = 1\n}}\n"),
    ],
)
def test_a_units_inputs_keep_their_layout(tmp_path, before, after):
    found = mended(tmp_path, OLD_WITH_DEFAULT, NEW_WITH_DEFAULT, {"terragrunt.hcl": UNIT + before})
    assert found.files == {"terragrunt.hcl": UNIT + after}


def test_every_form_of_reference_to_an_output_is_renamed_and_nothing_else(tmp_path):
    text = """\
module "m" {
  source = "SOURCE"
}

locals {
  plain   = "${module.m.NAME}-module.m.old_id" # module.m.old_id
  indexed = module.m["old_id"].NAME
  splat   = module.m[*].NAME.old_id
  looped  = [for old_id, each in module.m : each.NAME]
  guarded = try(module.m[0].NAME, module.other.old_id)
}
"""
    found = mended(tmp_path, OLD, NEW, {"main.tf": text.replace("NAME", "old_id")})
    assert found.files == {"main.tf": text.replace("NAME", "much_newer_id")}


def test_an_override_file_and_what_it_overrides_are_both_edited(tmp_path):
    def files(name):
        reader = output("a", f"module.m.{name}_id")
        return {
            "main.tf": f'module "m" {{\n  source = "SOURCE"\n\n  {name} = 1\n}}\n{reader}',
            "a_override.tf": f'module "m" {{\n  {name} = 2\n}}\n{reader}',
        }

    assert mended(tmp_path, OLD, NEW, files("old")).files == files("much_newer")


def test_in_json_names_are_changed_and_the_rest_is_left_to_a_person(tmp_path):
    def files(name):
        call = {"source": "SOURCE", name: "é", "dropped": 1}
        document = {"module": {"m": call}, "output": {"a": {"value": f'${{upper("é")}}${{module.m.{name}_id}}'}}}
        return {"main.tf.json": json.dumps(document)}

    found = mended(tmp_path, OLD_WITH_DEFAULT, NEW_WITH_DEFAULT, files("old"))
    assert found.files == files("much_newer")
    assert found.by_hand == [
        "remove the input `dropped`, since the file is JSON",
        "set `size = 1`, since the file is JSON",
    ]


def generated_call(rng):
    """A call with some of the inputs, among comments and blank lines, and with what may follow it."""
    values = ["1", '"a}"', "[\n1,\n]", "{ old = 1 }", "{\nold = 1\n}", "<<-X\n  old = 1\n  X", "(\n1\n)"]
    lines = []
    for name in rng.sample(["old", "dropped", "also_dropped", "count", "an_unrelated_name"], rng.randrange(6)):
        value = rng.choice(values)
        lines += rng.choice([[], [], [""], ["# old = 1"], ["", "/* } */"]])
        lines.append(f"{name} = {value}" + ("" if "<<" in value else rng.choice(["", "", " # old", " // }"])))
    body = "\n".join(['source = "SOURCE"', *lines])
    reader = "locals {\na = module.m.old_id # one\nb = 1 # two\n}\n"
    return f'module "m" {{\n{body}\n}}' + rng.choice(["", "\n", " # end\n", f"\n\n{reader}", f"\n{reader}"])


def test_generated_calls_keep_their_other_inputs_and_pass_fmt(tmp_path):
    def fmt(*flags):
        command = [binaries.real("1.9.8"), "fmt", "-recursive", *flags]
        return subprocess.run(command, cwd=tmp_path, env=binaries.environment(tmp_path), capture_output=True, text=True)

    def inputs(text):
        (call,) = hcl2.loads(text.replace("\r\n", "\n") + "\n")["module"]
        return {name: value for name, value in next(iter(call.values())).items() if not name.startswith("__")}

    rng = random.Random(31)
    folders = [tmp_path / str(number) for number in range(25)]
    for folder in folders:
        (folder / "root").mkdir(parents=True)
        (folder / "root/main.tf").write_text(generated_call(rng))
    assert fmt().returncode == 0
    for folder in folders:
        before = (folder / "root/main.tf").read_text().replace("\n", rng.choice(["\n", "\n", "\r\n"]))
        defaults = dict(rng.sample([("size", "1"), ("policy", POLICY), ("tags", TAGS), ("a_flag", "true")], 2))
        old = OLD + "".join(variable(name, value) for name, value in defaults.items())
        new = NEW + "".join(variable(name, "null") for name in defaults)
        after = mended(folder, old, new, {"main.tf": before}, [MOVE]).files["main.tf"]

        expected = inputs(before) | inputs(
            'module "m" {\n' + "".join(f"{k} = {v}\n" for k, v in defaults.items()) + "}"
        )
        expected = {{"old": "much_newer"}.get(name, name): value for name, value in expected.items()}
        assert inputs(after) == {name: value for name, value in expected.items() if "dropped" not in name}, after
        assert "old_id" not in after
        assert after.count("\r\n") == (after.count("\n") if "\r\n" in before else 0)
    checked = fmt("-check", "-diff")
    assert checked.returncode == 0, checked.stdout + checked.stderr
