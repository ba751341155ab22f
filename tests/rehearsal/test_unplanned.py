"""What a new version of a module changes that no plan shows."""

from tests.support.comparing import CALL, compared
from tests.support.upgrading import apply

PROTECTED = "lifecycle {\n    prevent_destroy = true\n  }"


def data(name, body=""):
    return f'resource "terraform_data" "{name}" {{\n  {body}\n}}\n'


def running(command):
    return f'provisioner "local-exec" {{\n    command = "{command}"\n  }}'


def test_protection_and_provisioners_are_compared_with_the_blocks_old_self(box):
    script = running("sh ${path.module}/run.sh")
    old = [
        data("kept", PROTECTED),
        data("lost", PROTECTED),
        data("old", PROTECTED),
        data("gains"),
        data("edited", running("true")),
        data("script", script),
        data("loses", running("true")),
        data("same", running("true")),
    ]
    new = [
        data("kept", PROTECTED),
        data("lost", PROTECTED.replace("true", "false")),
        data("renamed"),
        data("gains", running("true")),
        data("edited", running("false")),
        data("script", script),
        data("loses"),
        data("same", running("${local.command}") + " # the same"),
        'locals {\n  command = "true"\n}\nmoved {\n  from = terraform_data.old\n  to = terraform_data.renamed\n}\n',
    ]
    box.write({"main.tf": CALL, "m/main.tf": "".join(old), "m/run.sh": "true\n"})
    apply(box, "1.9.8")
    found = compared(box, "1.9.8", {"m/main.tf": "".join(new), "m/run.sh": "false\n"})
    assert not found.differs
    assert [
        (kind, address.removeprefix("module.m.terraform_data."), *place) for kind, address, *place in found.unplanned
    ] == [
        ("lost prevent_destroy", "lost", "m/main.tf", 6),
        ("lost prevent_destroy", "renamed", "m/main.tf", 11),
        ("new provisioner", "gains", "m/main.tf", 15),
        ("changed provisioner", "edited", "m/main.tf", 20),
        ("changed provisioner", "script", "m/main.tf", 25),
        ("lost provisioner", "loses", "m/main.tf", 29),
    ]


def test_a_program_and_a_provider_are_named_even_where_no_plan_can_be_made(box):
    command = 'data "local_command" "NAME" {\n  command = "WORD"\n}\n'
    old = command.replace("NAME", "a").replace("WORD", "true")
    new = command.replace("NAME", "a").replace("WORD", "env") + command.replace("NAME", "b")
    box.write({"main.tf": CALL + 'variable "unset" {}\n', "m/main.tf": old})
    found = compared(box, "1.15.5", {"m/main.tf": new + 'resource "null_resource" "n" {}\n'})
    assert found.no_plan
    assert [(each.kind, each.address) for each in found.unplanned] == [
        ("new program", "module.m.data.local_command.b"),
        ("changed program", "module.m.data.local_command.a"),
        ("new provider", "hashicorp/null"),
    ]
