"""Which versions a change moves. Each case also takes its moves back, and finds that none is left."""

import json
import os
import shutil

import pytest

from tests.support.files import world_in, write_files
from tests.support.registries import Repository
from tfwrap.facts.lock import LockedModule, LockFile
from tfwrap.project.session import Session
from tfwrap.versions.rewrites import ConflictingEdits, rewritten_files
from tfwrap.versions.subjects import SubjectKind
from tfwrap.workflows.rehearse.changes import changed_roots
from tfwrap.workflows.rehearse.git import read_revision

LOCK = ".terraform.lock.hcl"
CODE = 'resource "tls_private_key" "a" {\n  algorithm = "ED25519"\n}\n'


def requiring(constraint, name="tls"):
    entry = f'{name} = {{\n      source  = "hashicorp/{name}"\n      version = "{constraint}"\n    }}'
    return f"terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n"


def locking(version, name="tls", constraints="", host="registry.terraform.io"):
    written = f'  constraints = "{constraints}"\n' if constraints else ""
    return f'provider "{host}/hashicorp/{name}" {{\n  version = "{version}"\n{written}}}\n'


def calling(source, version="", name="m"):
    return f'module "{name}" {{\n  source = "{source}"\n' + (f'  version = "{version}"\n' if version else "") + "}\n"


def module_lock(**versions):
    modules = {key.replace("_", "."): LockedModule("a/b/c", v, sha256=v[-1] * 64) for key, v in versions.items()}
    return LockFile({}, modules).content()


def unit(source):
    return f'terraform {{\n  source = "{source}"\n}}\n'


class Project(Repository):
    def edit(self, files):
        for name in (name for name, text in files.items() if text is None):
            (self.path / name).unlink(missing_ok=True)
        write_files(self.path, {name: text for name, text in files.items() if text is not None})

    def changes(self, **environ):
        world = world_in(self.path, {"PATH": os.defpath, "TFWRAP_OFFLINE": "true"} | environ)
        return changed_roots(Session(world), read_revision(world, [world.cwd], "HEAD"), [world.cwd], None)

    def moves(self):
        found = [(change.today, move) for change in self.changes() for move in change.moves]
        return [f"{side.world.shown(side.root.directory)}: {move} at {_at(side, move)}" for side, move in found]


def files_undoing(world, moves):
    return rewritten_files(world, [move.undo for move in moves])


def _at(side, move):
    return f"{side.world.shown(move.path)}:{move.line}" if move.path else "no line"


@pytest.fixture
def project(tmp_path):
    repository = Project(tmp_path.resolve() / "repo")
    write_files(repository.path, {".terraform-version": "1.9.8\n"})
    return repository


def both(make, old, new):
    return make(old), make(new)


GIT = "git::https://example.com/vpc.git"
SHARED = {"a/main.tf": calling("../shared"), "b/main.tf": calling("../shared"), "c/main.tf": CODE}
MOVES = {
    "a lock": (
        *both(lambda v: {"main.tf": requiring("~> 4.0"), LOCK: locking(v)}, "4.1.0", "4.2.0"),
        [f".: hashicorp/tls 4.1.0 to 4.2.0 at {LOCK}:2"],
    ),
    "a lock and its constraint, with CRLF and a BOM": (
        *both(lambda v: {"main.tf": "\ufeff" + requiring(v).replace("\n", "\r\n"), LOCK: locking(v)}, "4.1.0", "4.2.0"),
        [f".: hashicorp/tls 4.1.0 to 4.2.0 at {LOCK}:2"],
    ),
    "a range with no lock, in a shared module": (
        *both(lambda v: SHARED | {"shared/main.tf": requiring(v)}, "~> 3", "~> 4"),
        [f"{root}: hashicorp/tls ~> 3 to ~> 4 at shared/main.tf:5" for root in "ab"],
    ),
    "a constraint in JSON": (
        *both(lambda v: {"a.tf.json": json.dumps({"provider": {"tls": {"version": v}}})}, "4.1.0", "4.2.0"),
        [".: hashicorp/tls 4.1.0 to 4.2.0 at a.tf.json:1"],
    ),
    "a deleted lock": (
        {"main.tf": CODE, LOCK: locking("4.1.0")},
        {LOCK: None},
        [".: hashicorp/tls 4.1.0 to any version at no line"],
    ),
    "a first lock": (
        {"main.tf": CODE},
        {LOCK: locking("4.1.0")},
        [f".: hashicorp/tls any version to 4.1.0 at {LOCK}:2"],
    ),
    "a lock that git ignores": (
        {"main.tf": requiring("4.1.0"), ".gitignore": LOCK},
        {"main.tf": requiring("4.2.0"), LOCK: locking("4.2.0")},
        [".: hashicorp/tls 4.1.0 to 4.2.0 at main.tf:5"],
    ),
    "a registry module": (
        *both(lambda v: {"main.tf": calling("a/b/c", v)}, "5.1.2", "6.0.1"),
        [".: module.m 5.1.2 to 6.0.1 at main.tf:3"],
    ),
    "a version that is dropped": (
        {"main.tf": calling("a/b/c", "5.1.2")},
        {"main.tf": calling("a/b/c")},
        [".: module.m 5.1.2 to any version at main.tf:2"],
    ),
    "a tag in a shared module, with a password": (
        *both(
            lambda v: SHARED | {"shared/x.tf": calling(f"git::https://me:pw@example.com/r.git//x?ref={v}")}, "v1", "v2"
        ),
        [f"{root}: module.m.module.m v1 to v2 at shared/x.tf:2" for root in "ab"],
    ),
    "a commit": (
        *both(lambda v: {"main.tf": calling(f"{GIT}?ref={v * 40}")}, "a", "b"),
        [f".: module.m {'a' * 12} to {'b' * 12} at main.tf:2"],
    ),
    "an archive's name": (
        *both(lambda v: {"main.tf": calling(f"https://10.0.0.1/vpc-{v}.zip")}, "1.2.0", "1.3.0"),
        [".: module.m https://10.0.0.1/vpc-1.2.0.zip to https://10.0.0.1/vpc-1.3.0.zip at main.tf:2"],
    ),
    "a call that is also renamed": (
        {"main.tf": calling("a/b/c", "1.0.0")},
        {"main.tf": calling("a/b/c", "2.0.0", name="n")},
        [".: module.n 1.0.0 to 2.0.0 at main.tf:3"],
    ),
    "a variable's value": (
        {"main.tf": 'variable "v" {}\n' + calling(GIT + "?ref=${var.v}"), "terraform.tfvars": '\nv = "v1.0.0"\n'},
        {"terraform.tfvars": '\nv = "v1.1.0"\n'},
        [".: module.m v1.0.0 to v1.1.0 at terraform.tfvars:2"],
    ),
    "the module lock": (
        *both(lambda v: {"main.tf": calling("a/b/c", "~> 1.0"), ".tfwrap.lock": module_lock(m=v)}, "1.0.1", "1.0.2"),
        [".: module.m 1.0.1 to 1.0.2 at .tfwrap.lock:6"],
    ),
    "a module's own call in the lock": (
        {"main.tf": calling("a/b/c"), ".tfwrap.lock": module_lock(m="1.0.0", m_n="1.0.1")},
        {".tfwrap.lock": module_lock(m="1.0.0", m_n="1.0.2")},
        [".: module.m.module.n 1.0.1 to 1.0.2 at .tfwrap.lock:11"],
    ),
    "a unit's source": (
        *both(lambda v: {"u/terragrunt.hcl": unit(f"tfr:///a/b/c?version={v}")}, "1.0.0", "1.1.0"),
        ["u: terraform.source 1.0.0 to 1.1.0 at u/terragrunt.hcl:2"],
    ),
    "a local of an included file": (
        {
            "u/terragrunt.hcl": 'include {\n  path = "../root.hcl"\n}\n',
            "root.hcl": 'locals {\n  ref = "v1.0.0"\n}\n' + unit(GIT + "?ref=${local.ref}"),
        },
        {"root.hcl": 'locals {\n  ref = "v1.1.0"\n}\n' + unit(GIT + "?ref=${local.ref}")},
        ["u: terraform.source v1.0.0 to v1.1.0 at root.hcl:2"],
    ),
    "a generated constraint": (
        *both(
            lambda v: {
                "u/main.tf": CODE,
                "u/terragrunt.hcl": f'generate "v" {{\n  contents = <<E\n{requiring(v)}E\n}}\n',
            },
            "4.1.0",
            "4.2.0",
        ),
        ["u: hashicorp/tls 4.1.0 to 4.2.0 at u/terragrunt.hcl:7"],
    ),
    "a unit in a hidden folder": (
        *both(lambda v: {".live/terragrunt.hcl": unit(f"{GIT}?ref={v}")}, "v1", "v2"),
        [".live: terraform.source v1 to v2 at .live/terragrunt.hcl:2"],
    ),
    "a stack's template": (
        {"s/terragrunt.stack.hcl": 'unit "a" {\n  source = "../t"\n}\n', "t/terragrunt.hcl": unit(f"{GIT}?ref=v1")},
        {"t/terragrunt.hcl": unit(f"{GIT}?ref=v2")},
        ["s: terraform.source v1 to v2 at t/terragrunt.hcl:2"],
    ),
}


@pytest.mark.parametrize(("before", "after", "expected"), MOVES.values(), ids=MOVES)
def test_a_move_is_found_at_its_line_and_can_be_taken_back(project, before, after, expected):
    project.commit(before)
    project.edit(after)
    assert project.moves() == expected
    changes = project.changes()
    assert not any(change.refusals or change.obstacle for change in changes)
    for files in [files_undoing(change.today.world, change.moves) for change in changes]:
        project.edit(files)
    assert project.changes() == []


COMPUTED = {
    "a file that a unit decodes": (
        {
            "u/terragrunt.hcl": 'locals {\n  all = yamldecode(file(find_in_parent_folders("versions.yaml")))\n}\n'
            + unit(GIT + "?ref=${local.all.vpc}"),
            "versions.yaml": "postgres: 14.7\nvpc: v1.0.0\n",
        },
        {"versions.yaml": "postgres: 15.1\nvpc: v1.1.0\n"},
        [],
    ),
    "a generated constraint from a local, with its lock": (
        *both(
            lambda v: {
                "terragrunt.hcl": f'locals {{\n  tls = "{v}"\n}}\n{unit(f"{GIT}?ref=v1")}'
                f'generate "v" {{\n  contents = <<E\n{requiring("${local.tls}")}E\n}}\n',
                LOCK: locking(v),
            },
            "4.1.0",
            "4.2.0",
        ),
        [f".: hashicorp/tls 4.1.0 to 4.2.0 at {LOCK}:2"],
    ),
    "a stack's source and values": (
        *both(
            lambda v: {
                "terragrunt.stack.hcl": f'unit "a" {{\n  source = "{GIT}//a?ref=v{v}"\n  values = {{\n'
                f'    version = "{v}"\n    engine_version = "{v}"\n  }}\n}}\n'
            },
            "1.0",
            "1.1",
        ),
        [".: unit.a v1.0 to v1.1 at terragrunt.stack.hcl:2"],
    ),
}


@pytest.mark.parametrize(("before", "after", "expected"), COMPUTED.values(), ids=COMPUTED)
def test_what_is_computed_is_left_for_terragrunt_to_render(project, before, after, expected):
    project.commit(before)
    project.edit(after)
    assert project.moves() == expected
    assert [change.is_unresolved for change in project.changes()] == [True]


def version_of(constraint):
    return f'terraform {{\n  required_version = "{constraint}"\n}}\n'


NO_MOVES = {
    "an edit to the code": ({"main.tf": requiring("4.1.0")}, {"main.tf": requiring("4.1.0") + CODE}),
    "a new module": ({"main.tf": CODE}, {"more.tf": calling("a/b/c", "1.0.0")}),
    "a new root": ({"a/main.tf": CODE}, {"b/main.tf": requiring("4.2.0"), "b/.terraform-version": "1.15.5"}),
    "a deleted root": ({"a/main.tf": CODE, "b/main.tf": requiring("4.2.0")}, {"b/main.tf": None}),
    "a pin that a nearer one hides": (
        {"a/main.tf": CODE, "a/.terraform-version": "1.5.7"},
        {".terraform-version": "1.15.5"},
    ),
    "a pin's comment": ({"main.tf": CODE}, {".terraform-version": "# ours\r\nv1.9.8\r\n"}),
    "a unit's input": both(
        lambda v: {"terragrunt.hcl": unit(f"{GIT}?ref=v1") + f'inputs = {{\n  version = "{v}"\n}}\n'}, "1.1", "1.2"
    ),
    "a root that was as broken before": (
        {"a/main.tf": CODE, "a/.terraform-version": "?", "b/main.tf": ""},
        {"b/main.tf": CODE},
    ),
    "a lock that was as stale before": (
        {"a.tf": requiring("4.2.0"), LOCK: locking("4.1.0")},
        {"a.tf": CODE + requiring("4.2.0")},
    ),
}


@pytest.mark.parametrize(("before", "after"), NO_MOVES.values(), ids=NO_MOVES)
def test_a_change_that_moves_no_version_leaves_nothing_to_rehearse(project, before, after):
    project.commit(before)
    project.edit(after)
    assert project.changes() == []


EDITS_TO_VERSIONS = {
    "a wider range over the same lock": both(lambda v: {"a.tf": requiring(v), LOCK: locking("4.1.0")}, "4.1.0", ">= 4"),
    "a higher floor": both(lambda v: {"a.tf": requiring(v) + calling("a/b/c", v)}, "~> 4.0", "~> 4.1"),
    "a new provider": (
        {"main.tf": CODE, LOCK: locking("4.1.0")},
        {"more.tf": requiring("3.6.0", "random"), LOCK: locking("3.6.0", "random") + locking("4.1.0")},
    ),
    "a first provider": ({"main.tf": "locals {}"}, {"more.tf": requiring("4.1.0"), LOCK: locking("4.1.0")}),
    "a fork at the same tag": both(
        lambda v: {"a.tf": calling(f"git::https://{v}/r.git?ref=v1.0")}, "a.example", "b.test"
    ),
    "a range around an exact pin": both(lambda v: {"main.tf": version_of(v)}, ">= 1.0", "~> 1.9"),
}


@pytest.mark.parametrize(("before", "after"), EDITS_TO_VERSIONS.values(), ids=EDITS_TO_VERSIONS)
def test_any_change_to_a_source_a_constraint_or_a_lock_is_a_move(project, before, after):
    project.commit(before)
    project.edit(after)
    (change,) = project.changes()
    assert change.moves


RELEASES = {
    "a pin above two roots": (
        {"a/main.tf": CODE, "b/main.tf": CODE},
        {".terraform-version": "1.15.5"},
        [f"{root}: Terraform 1.9.8 to 1.15.5 at .terraform-version:1" for root in "ab"],
    ),
    "mise": (
        *both(lambda v: {"a/main.tf": CODE, "a/mise.toml": f'[tools]\nterraform = "{v}"\n'}, "1.5.7", "1.6.6"),
        ["a: Terraform 1.5.7 to 1.6.6 at a/mise.toml:2"],
    ),
    "a nearer pin that is deleted": (
        {"a/main.tf": CODE, "a/.tool-versions": "terraform 1.5.7"},
        {"a/.tool-versions": None},
        ["a: Terraform 1.5.7 to 1.9.8 at .terraform-version:1"],
    ),
    "required_version alone": (
        *both(lambda v: {"main.tf": version_of(v), ".terraform-version": "latest"}, "1.5.7", "1.9.8"),
        [".: Terraform 1.5.7 to 1.9.8 at main.tf:2"],
    ),
    "the tool, with the same provider": (
        {"main.tf": CODE, LOCK: locking("4.1.0")},
        {
            ".terraform-version": None,
            ".opentofu-version": "1.9.1",
            LOCK: locking("4.1.0", host="registry.opentofu.org"),
        },
        [".: Terraform 1.9.8 to OpenTofu 1.9.1 at .opentofu-version:1"],
    ),
}


@pytest.mark.parametrize(("before", "after", "expected"), RELEASES.values(), ids=RELEASES)
def test_a_release_is_found_in_any_file_that_can_hold_one(project, before, after, expected):
    project.commit(before)
    project.edit(after)
    assert project.moves() == expected


def test_a_renamed_root_is_compared_with_its_old_self(project):
    project.commit({"old/main.tf": CODE + requiring("4.1.0"), "other/main.tf": requiring("3.0.0")})
    shutil.rmtree(project.path / "old")
    shutil.rmtree(project.path / "other")
    project.edit({"envs/new/main.tf": CODE + requiring("4.2.0")})
    assert project.moves() == ["envs/new: hashicorp/tls 4.1.0 to 4.2.0 at envs/new/main.tf:8"]


def test_two_versions_of_one_shared_call_cannot_be_taken_back_by_an_edit(project):
    def files(first, second):
        calls = (
            f'module "{name}" {{\n  source = "./s"\n  v = "{v}"\n}}\n' for name, v in (("a", first), ("b", second))
        )
        return {"main.tf": "".join(calls), "s/main.tf": 'variable "v" {}\n' + calling(GIT + "?ref=${var.v}")}

    project.commit(files("v1.0", "v2.0"))
    project.edit(files("v1.1", "v2.1"))
    (change,) = project.changes()
    assert len(change.moves) == 2
    with pytest.raises(ConflictingEdits):
        files_undoing(change.today.world, change.moves)


def test_a_version_in_the_variables_of_any_workspace_is_found(project):
    settings = '[rehearsal]\nworkspaces = ["dev", "prod"]\nplan = ["-var-file={workspace}.tfvars"]\n'
    code = 'variable "v" {}\n' + calling(GIT + "?ref=${var.v}")
    project.commit({".tfwrap.toml": settings, "main.tf": code, "dev.tfvars": 'v = "v2"', "prod.tfvars": 'v = "v1"'})
    project.edit({"prod.tfvars": 'v = "v2"'})
    assert [(str(move), move.undo) for move in project.changes()[0].moves] == [("module.m v1 to v2", None)]


def test_a_submodule_that_holds_a_module_is_a_version_and_any_other_is_not(project, tmp_path):
    library = Repository(tmp_path / "library")
    old = library.commit({"main.tf": calling("a/b/c", "1.0.0")})
    new = library.commit({"main.tf": calling("a/b/c", "2.0.0")})
    for name in ("lib", ".theme"):
        project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.path), name)
        project.git("-C", name, "checkout", "-q", old)
    project.commit({"main.tf": calling("./lib")})
    for name in ("lib", ".theme"):
        project.git("-C", name, "checkout", "-q", new)
    assert project.moves() == [f".: submodule lib {old[:12]} to {new[:12]} at lib:1"]
    project.git("add", "-A")
    project.git("submodule", "deinit", "-f", ".theme")
    assert [move.subject.kind for change in project.changes() for move in change.moves] == [SubjectKind.MODULE]
    project.git("submodule", "deinit", "-f", "lib")
    advice = [change.obstacle.partition("; ")[2] for change in project.changes()]
    assert advice == [f"run `git submodule update --init {name}`" for name in ("lib", ".theme")]  # it may hold a root


BROKEN = {
    "a shared module's constraint, but not the lock": (
        {"a/main.tf": calling("../shared"), "shared/main.tf": requiring("~> 3.0"), f"a/{LOCK}": locking("3.1.0")},
        {"shared/main.tf": requiring("~> 4.0")},
        "provider-lock",
    ),
    "constraints that are not normalized": (
        {"main.tf": CODE, LOCK: locking("4.1.0")},
        {LOCK: locking("4.2.0", constraints=">= 3.4")},
        "provider-lock",
    ),
    "a merge conflict in the lock": (
        {"main.tf": CODE, LOCK: locking("4.1.0")},
        {LOCK: "<<<<<<< HEAD\n"},
        "provider-lock",
    ),
    "required_version, but not the pin": (
        *both(lambda v: {"main.tf": version_of(v)}, "1.9.8", "1.15.5"),
        "required-version",
    ),
    "a call, but not the module lock": (
        {"main.tf": calling("a/b/c", "1.0.0"), ".tfwrap.lock": module_lock(m="1.0.0")},
        {"main.tf": calling("a/b/c", "2.0.0")},
        "stale-lock",
    ),
}


@pytest.mark.parametrize(("before", "after", "rule"), BROKEN.values(), ids=BROKEN)
def test_a_bump_that_is_half_made_is_broken(project, before, after, rule):
    project.commit(before)
    project.edit(after)
    assert [each.rule for change in project.changes() for each in change.refusals] == [rule]


def test_what_hides_a_version_is_an_obstacle_and_never_a_pass(project):
    project.commit({"main.tf": calling("a/b/c", "1.0.0")})
    project.edit({".terraform-version": "1.15.5"})
    assert "TFWRAP_VERSION overrides it" in project.changes(TFWRAP_VERSION="1.9.8")[0].obstacle
    project.edit({".terraform-version": "1.9.8", "main.tf": calling("a/b/c", "2.0.0") + "{"})
    assert "main.tf has changed and cannot be read" in project.changes()[0].obstacle


def test_settings_that_were_already_wrong_do_not_hide_a_moved_pin(project):
    project.commit({"a/main.tf": CODE, "a/.tfwrap.toml": "rehearsal = 1"})
    project.edit({".terraform-version": "1.15.5"})
    assert project.moves() == ["a: Terraform 1.9.8 to 1.15.5 at .terraform-version:1"]
    assert "must be a table" in project.changes()[0].obstacle
