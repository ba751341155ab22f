"""Small projects, and releases to run them on."""

import json

RESOURCE = 'resource "terraform_data" "a" {\n  input = uuid()\n}\n'  # so that every apply writes state
NEEDS_1_8 = 'output "o" {\n  value = issensitive("a")\n}\n'
APPLY = ("apply", "-auto-approve", "-no-color")


def requiring(constraint):
    return {"versions.tf": f'terraform {{\n  required_version = "{constraint}"\n}}\n'}


def release(box, *releases):
    """The mirror lists these, and their real binaries are on the machine already."""
    box.mirror.add_stand_ins(*releases)
    box.have(*releases)


def local_writer(folder):
    return json.loads((folder / "terraform.tfstate").read_text())["terraform_version"]
