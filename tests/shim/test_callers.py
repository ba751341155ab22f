"""Programs that call terraform."""

import json
import shutil

import pytest

from tests.support import binaries

STACK = """
const { App, TerraformStack, TerraformResource, TerraformOutput, TerraformIterator, Fn } = require("cdktf");
class Data extends TerraformResource {
  constructor(scope, id, options) { super(scope, id, { terraformResourceType: "terraform_data", ...options }); }
}
const app = new App({ outdir: "out" });
for (const name of ["bad", "ok"]) {
  const stack = new TerraformStack(app, name);
  const data = new Data(stack, "subnet", { forEach: TerraformIterator.fromList(["a", "b"]) });
  const ids = name === "bad" ? data.getStringAttribute("id") : Fn.lookupNested(Fn.values(data.fqn), ["*", "id"]);
  new TerraformOutput(stack, "ids", { value: ids });
}
app.synth();
"""


def test_terragrunt_runs_ten_units_at_once_on_mixed_pins_with_an_empty_store(box):
    box.mirror.add_real("1.5.7", "1.9.8", "1.15.5")
    pins = [{}, {".terraform-version": "1.5.7"}, {".tool-versions": "terraform 1.15.5"}]
    box.write({"../.terraform-version": "1.9.8", "../module/main.tf": 'resource "terraform_data" "a" {}\n'})
    expected = {}
    for index in range(10):
        unit = f"group{index % 3}/unit{index}"
        constraint = 'terraform_version_constraint = ">= 1.0"\n' * (index == 7)
        box.write({f"{unit}/terragrunt.hcl": f'terraform {{\n  source = "../../../module"\n}}\n{constraint}'})
        box.write({f"group{index % 3}/{name}": text for name, text in pins[index % 3].items()})
        expected[f"unit{index}"] = ("1.9.8", "1.5.7", "1.15.5")[index % 3]
    env = {"TG_TF_PATH": "terraform", "TG_NON_INTERACTIVE": "true", "TG_PARALLELISM": "10"}
    box.run(binaries.program("terragrunt"), "run", "--all", "apply", env=env)
    states = box.project.glob("*/*/.terragrunt-cache/**/terraform.tfstate")
    assert {
        path.relative_to(box.project).parts[1]: json.loads(path.read_text())["terraform_version"] for path in states
    } == expected
    assert box.mirror.count(".zip") == 3


def test_json_that_cdktf_synthesises(box):
    modules = binaries.TOOLS / "node/node_modules"
    node = (modules.is_dir() and shutil.which("node")) or binaries.missing("CDKTF")
    box.have("1.9.8")
    box.write({"main.js": STACK, ".terraform-version": "1.9.8"})
    box.run(node, "main.js", env={"NODE_PATH": modules})
    for name in ("bad", "ok"):
        box.terraform(f"-chdir=out/stacks/{name}", "init")
    stderr = box.terraform("-chdir=out/stacks/bad", "plan", status=1).stderr
    assert "out/stacks/bad/cdk.tf.json:" in stderr
    assert "values(terraform_data.subnet)[*].id" in stderr
    assert "Unsupported attribute" in box.run(binaries.real("1.9.8"), "-chdir=out/stacks/bad", "plan", status=1).stderr
    box.terraform("-chdir=out/stacks/ok", "apply", "-auto-approve")
    assert (
        "1 to destroy"
        in box.terraform("-chdir=out/stacks/ok", "plan", "-destroy", "-target=terraform_data.subnet.a").stdout
    )


@pytest.mark.parametrize("line", ["version -json", "fmt -", "validate -json", "providers schema -json"])
@pytest.mark.parametrize("typing", ["", 'provider "null" {\n  count = 1\n}\n', 'resource "null_resource" "b'])
def test_an_editor_gets_what_the_binary_gives_even_in_the_middle_of_an_edit(box, line, typing):
    real = box.put_on_path("1.9.8")
    box.write({"main.tf": 'resource "null_resource" "a" {}\n'})
    box.terraform("init")
    box.write({"typing.tf": typing})
    ours, theirs = (box.run(command, *line.split(), input="a   =1\n", status=None) for command in ("terraform", real))
    assert (ours.returncode, ours.stdout) == (theirs.returncode, theirs.stdout)
    assert ours.stdout or typing
