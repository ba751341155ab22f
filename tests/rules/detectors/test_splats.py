import subprocess

import pytest

from tests.rules.findings import EACH, call, findings
from tests.support import binaries
from tests.support.files import write_files


@pytest.mark.parametrize(
    ("expression", "severity"),
    [
        ("null_resource.r[*].id", "error"),
        ("null_resource.r.*.id[0]", "error"),
        ("local.all[*].id", "error"),
        ("module.m[*].o", "error"),
        ("data.null_data_source.d[*].id", "error"),
        ('"x${join(",", null_resource.r[*].id)}"', "error"),
        ("null_resource.r[*]", None),
        ("null_resource.r[*].a", None),
        ('null_resource.r["a"][*].id', None),
        ("values(null_resource.r)[*].id", None),
        ("try(null_resource.r[*].id, [])", None),
        ("false ? null_resource.r[*].id : []", None),
        ("[for null_resource in [{ r = { id = 1 } }] : null_resource.r[*].id]", None),
        ('timestamp() == "" ? null_resource.r[*].id : []', "warning"),
    ],
)
def test_splats_agree_with_the_real_binary(tmp_path, expression, severity):
    config = EACH + 'data "null_data_source" "d" {\n  for_each = { a = 1 }\n}\n' + call("m", "for_each = { a = 1 }")
    config += f'locals {{\n  all = null_resource.r\n}}\noutput "o" {{\n  value = {expression}\n}}\n'
    write_files(tmp_path, {"main.tf": config, "m/m.tf": 'output "o" {\n  value = 1\n}\n'})
    found = findings(tmp_path, args=["plan"])
    assert [finding.severity for finding in found] == [severity] * bool(severity)
    assert all("values(" in finding.hit.workaround for finding in found)
    for args in (["init"], ["plan"]):
        done = subprocess.run(
            [binaries.real("1.15.5"), *args], cwd=tmp_path, env=binaries.environment(tmp_path), capture_output=True
        )
    assert done.returncode == (severity == "error")
