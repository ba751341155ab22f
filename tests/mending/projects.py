"""A project that calls a module with two versions, and that real binaries have applied."""

import json

from tests.support import binaries
from tests.support.registries import Repository
from tests.support.upgrading import apply, only_have

RELEASE = "1.9.8"


class Project:
    def __init__(self, box):
        self.box = box
        self.module = Repository(box.root / "module")
        self.repository = Repository(box.project)
        only_have(box, RELEASE)
        box.write({".terraform-version": f"{RELEASE}\n", ".gitignore": ".terra*/\n*.tfstate*\n"})

    def publish(self, old, new):
        self.module.commit({"main.tf": old}, "v1.0.0")
        self.module.commit({"main.tf": new}, "v2.0.0")

    def write(self, files):
        """SOURCE stands for the module at its old version."""
        source = f"{self.module.source}?ref=v1.0.0"
        self.box.write({name: text.replace("SOURCE", source) for name, text in files.items()})

    def read(self, name="main.tf"):
        """Returns a file, with SOURCE for the module at its old version and NEW_SOURCE for it at the new one."""
        text = (self.box.project / name).read_bytes().decode()
        text = text.replace(f"{self.module.source}?ref=v1.0.0", "SOURCE")
        return text.replace(f"{self.module.source}?ref=v2.0.0", "NEW_SOURCE")

    def accept(self, address, what, move):
        entry = f'[[accept]]\nmove = "{move}"\nup_to = "2.0.0"\naddress = "{address}"\n{what}\nreason = "A test."\n'
        self.box.write({".tfwrap.toml": entry})

    def apply(self, root=".", *args):
        apply(self.box, RELEASE, *args, cwd=self.box.project / root)

    def terraform(self, *args, root=".", **options):
        return self.box.run(binaries.real(RELEASE), *args, cwd=self.box.project / root, **options)

    def assert_nothing_to_apply(self):
        """Makes the real plan, in which an object may only change its address."""
        self.terraform("init")
        plan = self.terraform("plan", "-no-color").stdout
        assert "No changes." in plan or " 0 to add, 0 to change, 0 to destroy" in plan
        assert "Changes to Outputs" not in plan

    def upgrade(self, *args, **options):
        return self.box.tfwrap("upgrade", *args, **options).stdout

    def upgrade_json(self, *args, **options):
        return json.loads(self.upgrade(*args, "--format", "json", **options))


def summary(edits):
    """Each edit of a JSON report, as its kind, its name, and its new name or its value."""
    return {(each["kind"], each["name"], each["new_name"] or each["value"]) for each in edits}


def variable(name, default=None, more=""):
    setting = f"  default = {default}\n" if default else ""
    return f'variable "{name}" {{\n{setting}{more}}}\n'


def resource(name, value, more=""):
    return f'resource "terraform_data" "{name}" {{\n  input = {value}\n{more}}}\n'


def output(name, value):
    return f'output "{name}" {{\n  value = {value}\n}}\n'
