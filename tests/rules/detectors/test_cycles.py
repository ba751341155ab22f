import json
import random
import subprocess

import pytest

from tests.rules.findings import call, findings
from tests.support import binaries
from tests.support.files import write_files
from tests.support.rule_fixtures import RULES
from tfwrap.base.tools import OPENTOFU, TERRAFORM


def test_a_cycle_is_given_in_order_with_a_place_for_each_hop():
    (finding,) = findings(RULES / "module-value-cycle/bad")
    assert [(place.file.path.partition("bad/")[2], place.line, text) for place, text in finding.hit.related] == [
        ("main.tf", 3, "module.cluster.var.role uses module.access.output.role"),
        ("access/main.tf", 8, "module.access.output.role uses module.access.null_resource.role"),
        ("access/main.tf", 4, "module.access.null_resource.role uses module.access.var.issuer"),
        ("main.tf", 8, "module.access.var.issuer uses module.cluster.output.issuer"),
        ("cluster/main.tf", 8, "module.cluster.output.issuer uses module.cluster.null_resource.cluster"),
        ("cluster/main.tf", 4, "module.cluster.null_resource.cluster uses module.cluster.var.role"),
    ]


def tangle(rng):
    def child():
        text = 'variable "x" {\n  default = 1\n}\nvariable "y" {\n  default = 1\n}\n'
        used = rng.choice(("var.x", "var.y", "1"))
        text += f'resource "null_resource" "r" {{\n  triggers = {{ t = jsonencode({used}) }}\n}}\n'
        return text + "".join(
            f'output "{o}" {{\n  value = {rng.choice(("var.x", "null_resource.r.id", "1"))}\n}}\n' for o in "pq"
        )

    def reference():
        forms = ["module.a.p", "module.a.q", "module.b[0].p", "module.b[0].q", "local.l", "null_resource.top.id"] * 2
        return rng.choice([*forms, "module.a", "module.b[*].p", "module.b[local.zero].q", *["1"] * 8])

    def waits(target):
        return f"depends_on = [{target}]" if rng.random() < 0.15 else ""

    root = call("a", f"x = {reference()}", f"y = {reference()}", waits("module.b"))
    root += call("b", "count = 1", f"x = {reference()}", waits("null_resource.top"))
    root += f"locals {{\n  zero = 0\n  l = {rng.choice(('module.a.p', 'module.b[0].q', '1'))}\n}}\n"
    root += (
        f'resource "null_resource" "top" {{\n  triggers = {{ t = jsonencode(local.l) }}\n  {waits("module.a")}\n}}\n'
    )
    return {"main.tf": root, "a/main.tf": child(), "b/main.tf": child()}


@pytest.mark.parametrize("release", ["0.13.7", "1.5.7", "1.15.5", "tofu 1.11.5"])
def test_generated_cycles_agree_with_the_real_binary(tmp_path, release):
    rng = random.Random(release)
    outcomes = []
    for index in range(40):
        write_files(tmp_path, files := tangle(rng))
        for args in [["init"]] * (index == 0) + [["validate", "-json"]]:
            done = subprocess.run(
                [binaries.real(release), *args], cwd=tmp_path, env=binaries.environment(tmp_path), capture_output=True
            )
        summaries = [each["summary"] for each in json.loads(done.stdout)["diagnostics"]]
        cyclic = any(text.startswith(("Cycle", "Self reference")) for text in summaries)
        found = findings(tmp_path, release.split()[-1], tool=OPENTOFU if " " in release else TERRAFORM)
        assert any("cycle" in finding.rule.id for finding in found) == cyclic, (files, summaries)
        outcomes.append(cyclic)
    assert 5 < sum(outcomes) < 35
