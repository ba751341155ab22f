"""`upgrade --modules --fix`, on real binaries."""

import pytest

from tests.mending.projects import output, resource, summary, variable
from tests.support.upgrading import snapshot

OLD = "".join(
    [
        variable("queue_name"),
        variable("legacy", "false"),
        variable("retention", "4"),
        variable("idle", '"old"'),
        variable("size", "1"),
        variable("spare_size", "1"),
        resource("queue", "{ name = var.queue_name, retention = var.retention }"),
        resource("disk", "coalesce(var.size, var.spare_size)"),
        resource("off", "var.idle", "  count = 0\n"),
        resource("old_name", '"renamed"'),
        resource("zone", '"zone-${count.index}"', "  count = 2\n"),
        output("this_queue_id", "terraform_data.queue.id"),
    ]
)
NEW = "".join(
    [
        variable("name"),
        variable("retention", "14"),
        variable("idle", '"new"'),
        variable("size", "2"),
        variable("spare_size", "2"),
        variable("create_policy", "true"),
        resource("queue", "{ name = var.name, retention = var.retention }"),
        resource("disk", "coalesce(var.size, var.spare_size)"),
        resource("off", "var.idle", "  count = 0\n"),
        resource("new_name", '"renamed"'),
        resource("zone", '"zone-${each.value}"', "  for_each = { a = 0, b = 1 }\n"),
        'resource "random_id" "policy" {\n  count = var.create_policy && var.idle != "" ? 1 : 0\n',
        "  byte_length = 1\n}\n",
        output("queue_id", "terraform_data.queue.id"),
    ]
)
CALL = """\
module "m" {
  source = "SOURCE"

  queue_name = "jobs" # kept
  legacy     = true
}

output "id" {
  value = module.m.this_queue_id
}
"""
MENDED = """\
module "m" {
  source = "NEW_SOURCE"

  name = "jobs" # kept

  # Version 2.0.0 has other defaults. These keep the old ones.
  retention = 4
  size      = 1

  # Version 2.0.0 would add objects. These turn them off.
  create_policy = false
}

moved {
  from = module.m.terraform_data.old_name
  to   = module.m.terraform_data.new_name
}

moved {
  from = module.m.terraform_data.zone[0]
  to   = module.m.terraform_data.zone["a"]
}

moved {
  from = module.m.terraform_data.zone[1]
  to   = module.m.terraform_data.zone["b"]
}

output "id" {
  value = module.m.queue_id
}
"""
RENAMING = variable("old", '""') + resource("a", "var.old"), variable("new", '""') + resource("a", "var.new")


def calling(inputs):
    return {"main.tf": f'module "m" {{\n  source = "SOURCE"\n\n  {inputs}\n}}\n'}


def test_every_kind_of_edit_is_made_and_only_the_defaults_that_the_plan_needs_are_kept(project):
    project.publish(OLD, NEW)
    project.write({"main.tf": CALL})
    project.apply()
    report = project.upgrade_json("--modules", "--fix")
    assert project.read() == MENDED
    assert {kind for kind, _, _ in summary(report["edits"])} == {
        "rename input",
        "rename output",
        "remove input",
        "keep default",
        "turn off",
        "move object",
    }
    assert all(each["proven"] for each in report["edits"])
    (kept,) = [each for each in report["edits"] if each["name"] == "retention"]
    assert (kept["subject"], kept["value"], kept["new_default"], kept["file"]) == ("module.m", "4", "14", "main.tf")
    project.terraform("fmt", "-check")
    project.assert_nothing_to_apply()


def test_a_dry_run_lists_kept_defaults_apart_names_what_is_unproven_and_writes_nothing(project):
    def version(name, is_public):
        unused = resource("off", f"var.{name}", "  count = 0\n")
        return variable(name) + unused + variable("public", is_public) + resource("bucket", "var.public")

    project.publish(version("old_label", "true"), version("new_label", "false"))
    project.write(calling('old_label = "a"'))
    project.apply()
    before = snapshot(project.box.project)
    report = project.upgrade("--modules", "--fix", "--dry-run")
    edits, _, defaults = report.partition("Kept defaults, to review")
    assert "old_label becomes new_label (main.tf:4); unproven, as no plan uses" in " ".join(edits.split())
    assert "public stays true, and the new default is false" in defaults
    assert snapshot(project.box.project) == before


def test_edits_that_do_not_reach_agreement_are_written_only_by_force(project):
    project.publish(RENAMING[0] + resource("b", "1"), RENAMING[1] + resource("b", "2"))
    project.write(calling('old = "a"'))
    project.apply()
    before = snapshot(project.box.project)
    report = project.upgrade("--module", "m", "--to", "2.0.0", "--fix", status=1)
    assert "These edits help, and were not written" in report
    assert "module.m.terraform_data.b" in report
    assert snapshot(project.box.project) == before

    report = project.upgrade("--module", "m", "--to", "2.0.0", "--fix", "--force")
    assert "unproven, as the plans do not agree" in " ".join(report.split())
    assert project.read() == calling('new = "a"')["main.tf"].replace("SOURCE", "NEW_SOURCE")


@pytest.mark.parametrize("default", [None, "{}"], ids=["a new input is required", "the plan fails"])
def test_an_input_that_was_used_is_not_removed_while_the_new_version_fails(project, default):
    old = variable("ports", more="  type = list(number)\n") + resource("a", "var.ports")
    new = variable("rules", default, "  type = map(any)\n") + resource("a", "var.rules.first")
    project.publish(old, new)
    project.write(calling("ports = [80]"))
    project.apply()
    report = " ".join(project.upgrade("--modules", "--fix").split())
    assert "the input `ports` is gone, and module.m.terraform_data.a used it" in report
    assert "is removed" not in report

    project.upgrade("--module", "m", "--to", "2.0.0", "--fix", "--force")
    assert project.read() == calling("ports = [80]")["main.tf"].replace("SOURCE", "NEW_SOURCE")


CERTIFICATE = """
resource "tls_private_key" "ca" {
  algorithm = "ED25519"
}
resource "tls_self_signed_cert" "ca" {
  private_key_pem       = tls_private_key.ca.private_key_pem
  validity_period_hours = 1000
  allowed_uses          = ["cert_signing"]
  is_ca_certificate     = true
  max_path_length       = DEPTH
  subject {
    common_name = "example"
  }
}
"""


def test_a_dropped_input_that_passes_today_and_would_be_lost_at_a_rebuild_is_not_removed(project):
    """As with a database's name, the provider keeps the value that it has if the argument is unset."""
    project.publish(variable("depth") + CERTIFICATE.replace("DEPTH", "var.depth"), CERTIFICATE.replace("DEPTH", "null"))
    project.write(calling("depth = 2"))
    project.apply()
    report = " ".join(project.upgrade("--modules", "--fix").split())
    assert "in a plan from an empty state" in report
    assert "the input `depth` is gone, and module.m.tls_self_signed_cert.ca would differ without it" in report
    assert project.read() == calling("depth = 2")["main.tf"]


def test_no_input_is_removed_if_no_plan_from_an_empty_state_can_be_made(project):
    project.publish(RENAMING[0] + variable("legacy", "false"), RENAMING[1])
    known_later = resource("first", '["a"]') + resource(
        "second", "1", "  count = length(terraform_data.first.id) > 0 ? 1 : 0\n"
    )
    call = 'module "NAME" {\n  source = "SOURCE"\n\n  INPUT = true\n}\n'
    renamed, removed = (call.replace("NAME", name).replace("INPUT", name) for name in ("old", "legacy"))
    project.write({"main.tf": known_later, "old.tf": renamed, "legacy.tf": removed})
    project.apply(".", "-target=terraform_data.first")
    project.apply()

    report = " ".join(project.upgrade("--module", "legacy", "--fix").split())
    assert "remove the input `legacy`, since no plan from an empty state could be made" in report
    assert project.read("legacy.tf") == removed

    report = " ".join(project.upgrade("--module", "old", "--fix").split())
    assert "old becomes new (old.tf:4); unproven, as no plan from an empty state could be made" in report
    assert "new = true" in project.read("old.tf")


def test_an_old_default_that_the_new_code_refuses_does_not_spoil_the_other_edits(project):
    body = resource("a", "var.tier") + resource("b", "var.size")
    refusing = 'validation {\n condition = var.tier != "basic"\n error_message = "It has ended."\n }\n'
    new_tier = f'variable "tier" {{\n  default = "standard"\n  {refusing}}}\n'
    project.publish(variable("tier", '"basic"') + variable("size", "1") + body, new_tier + variable("size", "2") + body)
    project.write(calling("# no inputs"))
    project.apply()
    (refused,) = project.upgrade_json("--modules", "--fix")["dependencies"][0]["candidates"]
    assert summary(refused["edits"]) == {("keep default", "size", "1")}
    assert not any(each["proven"] for each in refused["edits"])


def test_old_defaults_that_the_errors_name_are_dropped_without_a_rehearsal_for_each(project):
    names = ["a", "b", "c", "d"]
    body = resource("all", "[var.a, var.b, var.c, var.d, var.size]")
    old = "".join(variable(name, "[]") for name in names) + variable("size", "1")
    new = "".join(variable(name, "0", "  type = number\n") for name in names) + variable("size", "2")
    project.publish(old + body, new + body)
    project.write(calling("# no inputs"))
    project.apply()
    progress = project.box.tfwrap("upgrade", "--modules", "--fix").stderr
    assert progress.count("with edits for the differences") == 2


SHARED = """\
variable "names" {}

module "m" {
  source   = "SOURCE"
  for_each = toset(var.names)

  old = each.key
}

resource "terraform_data" "reader" {
  for_each = module.m

  input = each.value.old_id
}
"""


def test_a_shared_file_is_edited_only_if_every_root_and_workspace_that_reads_it_agrees(project):
    old = variable("old") + resource("old", "var.old") + output("old_id", "terraform_data.old.id")
    new = variable("new") + resource("new", "var.new") + output("new_id", "terraform_data.new.id")
    project.publish(old, new + resource("extra", "1", '  count = var.new == "prod-eu" ? 1 : 0\n'))
    root = 'module "app" {\n  source = "../app"\n  names  = ["NAME-${terraform.workspace}"]\n}\n'
    project.write({"app/main.tf": SHARED} | {f"{name}/main.tf": root.replace("NAME", name) for name in ("dev", "prod")})
    project.apply("dev")
    project.terraform("workspace", "new", "eu", root="prod")
    project.apply("prod")

    assert "prod (workspace eu)" in project.upgrade("--modules", "--fix", "dev")
    assert project.read("app/main.tf") == SHARED

    project.accept("module.app.module.m[*].terraform_data.extra[0]", 'action = "create"', move="m")
    project.upgrade("--modules", "--fix", "dev")
    mended = project.read("app/main.tf")
    assert "new = each.key" in mended
    assert "each.value.new_id" in mended
    for key in ("dev-default", "prod-default", "prod-eu"):
        assert f'from = module.m["{key}"].terraform_data.old\n' in mended
