"""Projects that have a layout, some traits and perhaps a planted change; and what they really plan."""

import json
from typing import NamedTuple

from tests.support import binaries
from tests.support.upgrading import git, git_module

OLD, NEW = "1.9.8", "1.15.5"
CHANGING = "10_000"  # `yamldecode` gives a number on OLD, and a string on NEW
STEADY = "10000"
ROOT = "envs/app"

TRAITS = {
    "file outside": 'resource "terraform_data" "outside" {\n  triggers_replace = file("${var.top}/data/note.txt")\n}\n',
    "links": 'resource "terraform_data" "links" {\n  triggers_replace = [file("near.txt"), file("far.txt")]\n}\n',
    "folder's name": 'resource "terraform_data" "name" {\n  triggers_replace = basename(path.cwd)\n}\n',
    "abspath": 'resource "terraform_data" "build" {\n  triggers_replace = abspath(path.module)\n}\n',
    "hashed abspath": 'resource "terraform_data" "hashed" {\n  triggers_replace = sha1(abspath(path.root))\n}\n',
    "file in .terraform": 'resource "local_file" "made" {\n  filename = ".terraform/made.txt"\n  content = "x"\n}\n',
    "standing change": 'resource "terraform_data" "standing" {\n  triggers_replace = timestamp()\n}\n',
    "clock": 'resource "terraform_data" "clock" {\n  input = plantimestamp()\n}\n',
    "failing check": 'check "always" {\n  assert {\n    condition = var.top == ""\n    error_message = "No."\n  }\n}\n',
    "secret": 'resource "random_password" "secret" {\n  length = 8\n}\n',
    "local module": 'module "near" {\n  source = "./near"\n}\n',
    "git module": 'module "far" {\n  source = "GIT"\n}\n',
    "writes a file": """data "archive_file" "zip" {
  type        = "zip"
  output_path = "${var.top}/.build/app.zip"
  source {
    filename = "a"
    content  = var.revision
  }
}
""",
    "pending change": """resource "terraform_data" "pending" {
  input = var.revision
}
resource "terraform_data" "later" {
  for_each = toset([var.revision])
}
""",
}
VALUE = "yamldecode(local.text)"
IS_OLD = f"{VALUE} == 10000"


def _database(argument):
    return f'resource "terraform_data" "db" {{\n  {argument}\n}}\n'


def _after(other):
    return _database(f'triggers_replace = "${{{other}.id}}-${{jsonencode({VALUE})}}"')


# Where the value is used, with the trait that this needs.
PLANTS = {
    "resource": (_database(f"triggers_replace = {VALUE}"), None),
    "output": (f'output "db" {{\n  value = {VALUE}\n}}\n', None),
    "check": (f'check "db" {{\n  assert {{\n    condition = {IS_OLD}\n    error_message = "No."\n  }}\n}}\n', None),
    "count": (_database(f"count = {IS_OLD} ? 1 : 0"), None),
    "sensitivity": (_database(f"input = [sensitive(var.revision), var.revision][{IS_OLD} ? 0 : 1]"), "pending change"),
    "beside the path": (_database(f"triggers_replace = sha1(jsonencode([abspath(path.root), {VALUE}]))"), None),
    "after abspath": (_after("terraform_data.build"), "abspath"),
    "after file in .terraform": (_after("local_file.made"), "file in .terraform"),
    "after standing change": (_after("terraform_data.standing"), "standing change"),
}
PLAIN_LAYOUTS = ("local state", "remote state", "workspaces")
TERRAGRUNT_LAYOUTS = ("unit in place", "unit with a source", "unit with a dependency", "stack")
_ONLY_PLAIN = ("links", "folder's name")  # Terragrunt runs in a folder that it names for the unit's path
_DEPEND_ON_PATH = ("abspath", "hashed abspath")
_CHILD = 'resource "terraform_data" "inner" {\n  triggers_replace = path.module\n}\n'


class Project(NamedTuple):
    layout: str
    traits: tuple[str, ...]
    plant: str
    is_changed: bool
    is_fresh: bool = False  # a checkout in which nothing has been initialised, where the state allows that
    in_git: bool = True

    @property
    def all_traits(self):
        return sorted({*self.traits, PLANTS[self.plant][1]} - {None})

    @property
    def depends_on_path(self):
        return self.plant == "beside the path" or any(trait in _DEPEND_ON_PATH for trait in self.all_traits)

    @property
    def through_terragrunt(self):
        return self.layout in TERRAGRUNT_LAYOUTS


def drawn(draw):
    layout = draw.choice(PLAIN_LAYOUTS + TERRAGRUNT_LAYOUTS)
    usable = [trait for trait in TRAITS if layout in PLAIN_LAYOUTS or trait not in _ONLY_PLAIN]
    traits = tuple(draw.sample(usable, draw.randint(0, 3)))
    in_git = layout in TERRAGRUNT_LAYOUTS or draw.random() < 0.7
    return Project(layout, traits, draw.choice(list(PLANTS)), draw.random() < 0.5, draw.random() < 0.5, in_git)


class Built:
    """A project that has been written and applied on OLD, and then edited so that some changes are pending."""

    def __init__(self, box, backend, project):
        self.box = box
        self.project = project
        self.workspaces = ["default", "prod"] if project.layout == "workspaces" else ["default"]
        self.root = box.project / ROOT
        self.unit = self.root / ".terragrunt-stack/db" if project.layout == "stack" else self.root
        self._backend = backend
        self._write("1")
        self._link()
        if project.in_git:
            git(box, "git init -q; git add -A; git commit -qm.")
        self._apply()
        self._write("2")
        self._forget()

    def _write(self, revision):
        project = self.project
        text = CHANGING if project.is_changed else STEADY
        main = "".join(TRAITS[trait] for trait in project.all_traits) + PLANTS[project.plant][0]
        if "git module" in project.traits:
            if revision == "1":
                self._source = git_module(self.box, {"main.tf": _CHILD})
            main = main.replace("GIT", self._source)
        main += f'variable "revision" {{\n  default = "{revision}"\n}}\nvariable "top" {{\n  default = "../.."\n}}\n'
        files = {".terraform-version": OLD, "data/note.txt": "x", ".build/app.zip": "as committed"}
        module = ROOT
        if project.through_terragrunt:
            main += 'variable "text" {}\nlocals {\n  text = var.text\n}\n'
            module = ROOT if project.layout == "unit in place" else "modules/app"
            files |= self._terragrunt_files(text)
        else:
            main += 'locals {\n  text = file("${var.top}/data/${terraform.workspace}.txt")\n}\n'
            files |= {"data/default.txt": STEADY, f"data/{self.workspaces[-1]}.txt": text}
        if project.layout == "remote state":
            main += self._backend.block()
        files[f"{module}/main.tf"] = main
        if "local module" in project.traits:
            files[f"{module}/near/main.tf"] = _CHILD
        self.box.write(files)

    def _terragrunt_files(self, text):
        layout = self.project.layout
        shared = 'generate "note" {\n  path = "${get_repo_root()}/generated/c.txt"\n  if_exists = "overwrite"\n'
        shared += "  contents = get_terragrunt_dir()\n}\n"
        address = f'address = "{self._backend.url}/${{basename(get_terragrunt_dir())}}"'
        remote = 'remote_state {\n  backend = "http"\n  generate = { path = "backend.tf", if_exists = "overwrite" }\n'
        remote += f"  config = {{ {address} }}\n}}\n"
        source = 'terraform {\n  source = "${get_repo_root()}/modules/app"\n}\n'

        def unit(*blocks, value):
            return "".join(blocks) + f"{shared}inputs = {{ top = get_repo_root(), text = {value} }}\n"

        files = {"generated/.keep": ""}
        if layout == "unit in place":
            return files | {f"{ROOT}/terragrunt.hcl": unit(remote, value=f'"{text}"')}
        if layout == "unit with a source":  # whose state is in Terragrunt's cache
            return files | {f"{ROOT}/terragrunt.hcl": unit(source, value=f'"{text}"')}
        if layout == "stack":
            made = f'unit "db" {{\n  source = "../../units/db"\n  path = "db"\n  values = {{ text = "{text}" }}\n}}\n'
            template = unit(source, remote, value="values.text")
            return files | {f"{ROOT}/terragrunt.stack.hcl": made, "units/db/terragrunt.hcl": template}
        needs = 'dependency "d" {\n  config_path = "${get_repo_root()}/other"\n}\ninputs = dependency.d.outputs\n'
        read = 'locals {\n  needed = read_terragrunt_config("../needs.hcl")\n}\n'
        return files | {
            "envs/needs.hcl": needs,
            f"{ROOT}/terragrunt.hcl": unit(read, source, remote, value="local.needed.inputs.text"),
            "other/terragrunt.hcl": remote,
            "other/.terraform-version": OLD,
            "other/main.tf": f'output "text" {{\n  value = "{text}"\n}}\n',
        }

    def _link(self):
        if "links" in self.project.traits:
            (self.root / "near.txt").symlink_to("../../data/note.txt")
            (self.root / "far.txt").symlink_to(self.box.project / "data/note.txt")

    def _run(self, release, *args, folder=None, workspace=None, **options):
        binary = binaries.real(release)
        env = {"TG_TF_PATH": binary, "TG_NON_INTERACTIVE": "true", "TG_TF_FORWARD_STDOUT": "true"}
        command = ["terragrunt", "run", "--"] if self.project.through_terragrunt else [binary]
        env["TF_WORKSPACE"] = workspace
        return self.box.run(*command, *args, cwd=folder or self.unit, env=env, **options)

    def _generate(self):
        if self.project.layout == "stack":
            self.box.run("terragrunt", "stack", "generate", cwd=self.root)

    def _apply(self):
        self._generate()
        if self.project.layout == "unit with a dependency":
            self._run(OLD, "apply", "-auto-approve", folder=self.box.project / "other")
        self._run(OLD, "init")
        # With several workspaces, `default` stays selected and empty.
        self._run(OLD, "apply", "-auto-approve", workspace=self.workspaces[-1])

    def _forget(self):
        """Delete what a fresh checkout lacks, unless a state or a made file is there."""
        project = self.project
        if project.is_fresh and project.layout != "unit with a source" and "file in .terraform" not in project.traits:
            for name in (".terraform", ".terragrunt-cache", ".terragrunt-stack"):
                self.box.run("/bin/rm", "-rf", *self.box.project.rglob(name))

    def real_plans(self, release):
        """Return what the bare binary plans in the real folder: for each workspace, each object's change."""
        self._generate()
        self._run(release, "init", "-reconfigure")
        plans = {}
        for workspace in self.workspaces:
            saved = self.box.root / "truth.plan"
            self._run(release, "plan", f"-out={saved}", workspace=workspace)
            shown = self._run(release, "show", "-json", saved, workspace=workspace).stdout
            plans[workspace] = _changes(json.loads(shown))
        return plans


def _changes(document):
    changes = {each["address"]: each["change"] for each in document.get("resource_changes", ())}
    changes |= {f"output.{name}": change for name, change in document.get("output_changes", {}).items()}
    found = {}
    for address, change in changes.items():
        if change["actions"] not in (["no-op"], ["read"]):
            after, marks = change["after"], change.get("after_sensitive")
            if address.startswith("terraform_data."):  # later releases have more attributes
                after = after and [after.get("input"), after.get("triggers_replace")]
                marks = marks and marks.get("input")
            found[address] = change["actions"], (None if address == "terraform_data.clock" else after), marks
    for check in document.get("checks", ()):
        if check["status"] != "pass":
            found[f"the conditions of {check['address']['to_display']}"] = [check["status"]], None, None
    return found
