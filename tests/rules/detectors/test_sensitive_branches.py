import pytest

from tests.rules.detectors.changes import run, severities
from tests.support.files import write_files

SECRET = 'variable "secret" {\n  default   = "a"\n  sensitive = true\n}\nvariable "off" {\n  default = false\n}\n'
CONDITIONS = """
locals {
  shared = var.off ? var.secret : "none"
  never  = false
  off    = var.off
  both   = { never = false, off = var.off }
  hidden = sensitive(false)
}
"""


@pytest.mark.parametrize(
    "value",
    [
        'var.off ? var.secret : "none"',
        'var.secret == "" ? "key" : "password"',
        '{ shared = var.off ? var.secret : "none" }',
        '"is ${var.off ? var.secret : "none"}"',
        "local.shared",
        'nonsensitive(var.off ? var.secret : sensitive("none"))',
        'var.off ? nonsensitive(var.secret) : "none"',
        'var.off ? "a" : "b"',
        "var.secret",
        'false ? var.secret : "none"',
        'local.never ? var.secret : "none"',
        'local.off ? var.secret : "none"',
        '!local.both.off ? "none" : var.secret',
        'local.both.never ? var.secret : "none"',
        '(true ? false : var.off) ? var.secret : "none"',
        'local.hidden ? "a" : "b"',
        'startswith(sensitive("abc"), "a") ? "a" : "b"',
        'local.never ? (var.off ? var.secret : "a") : "none"',
    ],
)
def test_an_output_is_reported_exactly_when_only_the_newer_release_refuses_it(value, tmp_path):
    write_files(tmp_path, {"main.tf": f'{SECRET}{CONDITIONS}output "a" {{\n  value = {value}\n}}\n'})
    assert_only_newly_refused_is_reported(tmp_path, "sensitive-branch", "sensitive-branch-constant")


@pytest.mark.parametrize("condition", ["var.off", "local.never", "local.off", "local.both.never", "local.hidden"])
def test_for_each_is_reported_exactly_when_only_the_newer_release_refuses_it(condition, tmp_path):
    users = 'locals {\n  users = sensitive({ ada = "a" })\n}\n'
    resource = f'resource "terraform_data" "a" {{\n  for_each = {condition} ? local.users : {{}}\n}}\n'
    write_files(tmp_path, {"main.tf": SECRET + CONDITIONS + users + resource})
    assert_only_newly_refused_is_reported(
        tmp_path, "sensitive-branch-in-for-each", "sensitive-branch-constant-in-for-each"
    )


def assert_only_newly_refused_is_reported(folder, *rules):
    passed_before = run("1.5.7", folder, "plan").returncode == 0
    for release in ("1.9.8", "1.10.0"):
        fails = run(release, folder, "plan").returncode != 0
        found = [severity for rule in rules for severity in severities(folder, rule, release, "plan")]
        assert found == ["error"] * (passed_before and fails), release
