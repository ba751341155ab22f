"""`tfwrap rehearse` on a module whose new version changes something that two plans alone would misjudge."""

from tests.support.bumping import commit, rehearse
from tests.support.registries import Repository
from tests.support.upgrading import apply, only_have


def bumped(box, old, new, inputs=""):
    """Applies and commits a call of the module `old`, and then moves it to `new`."""
    only_have(box, "1.15.5")
    module = Repository(box.root / "module")
    module.commit({"main.tf": old}, "v1.0.0")
    module.commit({"main.tf": new}, "v1.0.1")
    call = f'module "m" {{\n  source = "{module.source}?ref=v1.0.0"\n  {inputs}\n}}\n'
    box.write({"main.tf": call, ".terraform-version": "1.15.5"})
    apply(box, "1.15.5")
    commit(box)
    box.write({"main.tf": call.replace("v1.0.0", "v1.0.1")})


def only_rehearsal(box, status):
    (root,) = rehearse(box, status=status)
    (rehearsal,) = root["rehearsals"]
    return rehearsal


def test_a_module_that_only_adds_moved_blocks_agrees_and_the_move_is_listed(box):
    resource = 'resource "terraform_data" "old" { input = 1 }\n'
    moved = "moved {\n  from = terraform_data.old\n  to = terraform_data.new\n}\n"
    bumped(box, resource, resource.replace("old", "new") + moved)
    assert "module.m.terraform_data.old moves to module.m.terraform_data.new" in box.tfwrap("rehearse").stdout


def test_a_policy_that_widens_inside_an_unknown_value_cannot_be_told(box):
    policy = 'jsonencode({ who = var.id, allow = "read" })'
    old = f'variable "id" {{}}\nresource "terraform_data" "policy" {{ input = {policy} }}\n'
    bumped(box, old, old.replace("read", "*"), "id = timestamp()")
    (reason,) = only_rehearsal(box, status=3)["cannot_tell_because"]
    assert reason.startswith("the move changes the code that sets module.m.terraform_data.policy (input)")


def test_what_no_plan_shows_is_named_and_a_provider_that_the_lock_lacks_is_a_fault(box):
    old = 'resource "terraform_data" "db" {\n  lifecycle { prevent_destroy = true }\n}\n'
    provisioner = 'provisioner "local-exec" {\n    when = destroy\n    command = "echo hello"\n  }'
    new = f'resource "terraform_data" "db" {{\n  {provisioner}\n}}\ndata "local_command" "x" {{ command = "true" }}\n'
    box.write({".terraform.lock.hcl": ""})
    bumped(box, old, new)
    file = ".terraform/modules/m/main.tf"
    (root,) = rehearse(box, "--no-blame", status=1)
    assert "needs the provider hashicorp/local, which .terraform.lock.hcl lacks" in str(root["holds"])
    assert root["rehearsals"][0]["unplanned"] == [
        {"kind": "lost prevent_destroy", "address": "module.m.terraform_data.db", "file": file, "line": 1},
        {"kind": "new provisioner", "address": "module.m.terraform_data.db", "file": file, "line": 2},
        {"kind": "new program", "address": "module.m.data.local_command.x", "file": file, "line": 7},
        {"kind": "new provider", "address": "hashicorp/local", "file": None, "line": None},
    ]


def test_every_removed_input_and_output_is_named_in_one_run(box):
    old = 'variable "a" {}\nvariable "b" {}\nresource "terraform_data" "x" {}\noutput "gone" { value = 1 }\n'
    bumped(box, old, 'resource "terraform_data" "x" {}\n', "a = 1\n  b = 2")
    box.write({"outputs.tf": 'output "o" { value = module.m.gone }\n'})
    report = box.tfwrap("rehearse", "--no-blame", status=1).stdout
    assert 'Unsupported argument (main.tf:3): An argument named "a"' in report
    assert 'Unsupported argument (main.tf:4): An argument named "b"' in report
    assert "module.m v1.0.1 has no output `gone` (outputs.tf:1)" in report


def test_validate_on_one_baseline_does_not_stand_in_for_the_plan_that_the_other_can_make(box):
    old = 'variable "old" {}\nresource "terraform_data" "a" { input = var.old }\n'
    bumped(box, old, old.replace("old", "new"), "old = 1")
    main = box.project / "main.tf"
    main.write_text(main.read_text().replace("old = 1", "new = 2"))
    box.tfwrap("rehearse", "--allow-validate", "--no-blame", status=1)
    main.write_text(main.read_text().replace("new = 2", "new = 1"))
    box.tfwrap("rehearse", "--allow-validate")


def test_a_change_that_is_applied_already_is_said_to_be(box):
    bumped(box, 'resource "terraform_data" "a" { input = 1 }\n', 'resource "terraform_data" "a" { input = 2 }\n')
    apply(box, "1.15.5")
    assert "Next: check whether this change has been applied already" in box.tfwrap("rehearse", status=1).stdout
