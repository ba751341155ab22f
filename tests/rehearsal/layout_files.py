"""The files of a drawn layout, before its edit or after it."""

import json
import os
from typing import NamedTuple

from tests.rehearsal.layouts import BLOCK_SPELLINGS

MODULE_VERSIONS = {"harmful": "2.0.0", "harmless": "1.0.1", "broken": "9.9.9", "comment": "1.0.0"}
PROVIDER_VERSIONS = {"harmful": "4.2.0", "harmless": "4.2.1", "broken": "9.9.9", "comment": "4.1.0"}
RELEASES = {"terraform": ("1.9.8", "1.15.5"), "tofu": ("1.9.1", "1.11.5")}
LOCK = ".terraform.lock.hcl"
CERTIFICATE = """
resource "tls_private_key" "ca" { algorithm = "ED25519" }
resource "tls_self_signed_cert" "ca" {
  private_key_pem       = tls_private_key.ca.private_key_pem
  validity_period_hours = 87600
  allowed_uses          = ["cert_signing"]
  is_ca_certificate     = true
  subject { common_name = "ca" }
}
"""


class Link(NamedTuple):
    target: str  # from the top of the repository


class Submodule(NamedTuple):
    files: dict
    upstream: str = "upstream"


class Block(NamedTuple):
    """Configuration that gives a version, in both syntaxes."""

    hcl: str
    json: dict


def module_code(version):
    """Version 2 replaces what version 1 made."""
    return f'# {version}\nresource "terraform_data" "db" {{ triggers_replace = "{version[0]}" }}\n'


VENDORED = {f"vendor/db-{each}/main.tf": module_code(each) for each in ("1.0.0", "1.0.1", "2.0.0")}


def call(source, name="m", **arguments):
    lines = "".join(f'  {key} = "{value}"\n' for key, value in {"source": source, **arguments}.items())
    return Block(f'module "{name}" {{\n{lines}}}\n', {"module": {name: {"source": source, **arguments}}})


def requiring_tls(constraint):
    entry = {"source": "hashicorp/tls", **({"version": constraint} if constraint else {})}
    members = ", ".join(f'{key} = "{value}"' for key, value in entry.items())
    hcl = f"terraform {{\n  required_providers {{\n    tls = {{ {members} }}\n  }}\n}}\n"
    return Block(hcl, {"terraform": {"required_providers": {"tls": entry}}})


def moved(old, new):
    return f"moved {{\n  from = {old}\n  to = {new}\n}}\n"


class Draft:
    """One side of a layout. `remotes` has the addresses of what is published."""

    def __init__(self, layout, remotes, *, is_after):
        self.layout = layout
        self.remotes = remotes
        self.is_edited = is_after and layout.edit != "comment"
        self.root = layout.folder + "-2" * (layout.place.endswith(" root") and self.is_edited)
        self.code = {"plain": self.root, "unit": self.root, "stack": "units/app"}.get(layout.runner, "catalog/app")
        self.tool = "tofu" if layout.spelling == "other tool" and self.is_edited else layout.tool
        self.files = {}
        self.unit_text = ""  # more for the unit's terragrunt.hcl
        self.old, self.new = self._versions()
        self.version = self.new if self.is_edited else self.old
        self.release = self.version if layout.subject == "release" else self._steady_release()
        self._add_pin()
        if not layout.runner.startswith("remote"):
            self._add_code()
        self._add_bystander()
        self.add(".gitignore", self._ignored())
        if is_after and not self.is_edited:
            self.add("notes/todo.txt", "Nothing moves.\n")

    def add(self, path, content):
        """Text is appended to what the file has."""
        path = os.path.normpath(path)
        self.files[path] = self.files.get(path, "") + content if isinstance(content, str) else content

    def source_of(self, folder, caller=None):
        path = os.path.relpath(folder, caller or self.code)
        return path if path.startswith("../") else f"./{path}"

    def _versions(self):
        layout = self.layout
        if layout.spelling == "other tool":
            return "1.9.8", "1.11.5"
        if layout.subject == "release":
            return RELEASES[layout.tool]
        versions = MODULE_VERSIONS if layout.subject == "module" else PROVIDER_VERSIONS
        return versions["comment"], versions[layout.edit]

    def _steady_release(self):
        return RELEASES[self.tool][self.layout.has_early_variables]

    def _ignored(self):
        lines = [".terraform/", ".terragrunt-cache/", ".terragrunt-stack/", "*.backup", "generated_*"]
        lines += [] if self.layout.state == "committed" else ["*.tfstate", "terraform.tfstate.d/"]
        lines += [] if self.layout.has_lock else [LOCK]
        return "".join(f"{line}\n" for line in lines)

    def _add_pin(self):
        own_name = ".opentofu-version" if self.tool == "tofu" else ".terraform-version"
        tool = "opentofu" if self.tool == "tofu" else "terraform"
        name = self.layout.pin if self.layout.pin in (".tool-versions", "mise.toml") else own_name

        def pin(version):
            texts = {".tool-versions": f"jq 1.7\n{tool} {version}\n", "mise.toml": f'[tools]\n{tool} = "{version}"\n'}
            return texts.get(name, f"{version}\n")

        folder = self.root if self.layout.pin == "in the root" else "."
        match self.layout.spelling:
            case "nearer pin added":
                self.add(name, pin(self.old))
                self.files |= {f"{self.root}/{own_name}": self.new} if self.is_edited else {}
            case "nearer pin removed":
                self.add(name, pin(self.new))
                self.files |= {} if self.is_edited else {f"{self.root}/{own_name}": self.old}
            case "pin link":
                self.files |= {f"pins/{version}": pin(version) for version in (self.old, self.new)}
                self.add(f"{folder}/{name}", Link(f"pins/{self.version}"))
            case _ if self.layout.pin != "none":
                self.add(f"{folder}/{name}", pin(self.release))
            case _ if self.tool == "tofu" and self.layout.runner == "plain":  # which must say somehow what runs it
                self.add(f"{self.root}/name.tofu", "locals {}\n")

    def _add_code(self):
        layout = self.layout
        self.add(f"{self.code}/main.tf", 'resource "terraform_data" "steady" { input = "steady" }\n')
        if layout.runner == "plain":
            self.add(f"{self.code}/main.tf", self.remotes.backend_block)
        if layout.subject == "provider":
            self.add(f"{self.code}/main.tf", CERTIFICATE)
        if layout.subject == "release":
            self.add(f"{self.code}/main.tf", self._code_for_release())
        if layout.spelling in BLOCK_SPELLINGS[layout.subject]:
            self._place_block()
        elif layout.subject == "module":
            self._add_module_from_files()
        elif layout.spelling == "linked lock":
            self.add(f"{self.code}/{LOCK}", Link(f"locks/{LOCK}"))

    def _code_for_release(self):
        edit = self.layout.edit
        if edit == "broken" or (edit == "harmful" and self.layout.tool == "tofu"):
            return 'terraform {\n  required_version = "< 1.10"\n}\n'
        text = "10_000" if edit == "harmful" else "10000"  # the first is a number on 1.9.8, and a string on 1.15.5
        return f'resource "terraform_data" "db" {{ triggers_replace = yamldecode("{text}") }}\n'

    def _block(self, version, name="m"):
        remotes = self.remotes
        match self.layout.spelling:
            case "git tag":
                return call(f"{remotes.git}?ref=v{version}", name)
            case "git commit":
                return call(f"{remotes.git}?ref={remotes.commits[version]}", name)
            case "shallow git tag":
                return call(f"{remotes.git}//sub?depth=1&ref=v{version}", name)
            case "fork":
                return call(f"{remotes.fork(version)}?ref=stable", name)
            case "archive":
                return call(remotes.archive(version), name)
            case "wrapper":
                return call(f"{remotes.git}//wrapper?ref=v{version}", name)
            case "registry":
                return call("acme/db/null", name, version=version)
            case "registry range":
                return call("acme/db/null", name, version=f">= 1.0, <= {version}")
            case "registry subfolder":
                return call("acme/db/null//sub", name, version=f"~> {version}, <= {version}")
            case "from a remote module":
                return call(f"{remotes.needing_tls}?ref=v{version}", name)
            case "exact":
                return requiring_tls(version)
            case "upper bound":
                return requiring_tls(f">= 4.0, <= {version}")
            case "bound removed":
                return requiring_tls(version if version == self.old else "")
            case "provider block":
                return Block(
                    f'provider "tls" {{\n  version = "{version}"\n}}\n', {"provider": {"tls": {"version": version}}}
                )
        hcl = f'terraform {{\n  required_version = "{version}"\n}}\n'
        return Block(hcl, {"terraform": {"required_version": version}})

    def _place_block(self):
        code, is_edited = self.code, self.is_edited
        block, old, new = (self._block(version) for version in (self.version, self.old, self.new))
        own_file = f"{code}/versions.tf"
        match self.layout.place:
            case "root" | "renamed root":
                self.add(own_file, block.hcl)
            case "rewritten root":
                self.add(own_file, block.hcl + "".join(f"# A note {number}\n" for number in range(30 * is_edited)))
            case "file linked from a submodule":
                self.add("third-party", Submodule({"versions.txt": block.hcl}))
                self.add(own_file, Link("third-party/versions.txt"))
            case "json":
                self.add(f"{own_file}.json", json.dumps(block.json))
            case "crlf":
                self.add(own_file, "\ufeff" + block.hcl.replace("\n", "\r\n"))
            case "override":
                self.add(own_file, old.hcl)
                self.add(f"{code}/override.tf", block.hcl)
            case "override added":
                self.add(own_file, old.hcl)
                if is_edited:
                    self.add(f"{code}/z_override.tf.json", json.dumps(new.json))
            case "override removed":
                self.add(own_file, new.hcl)
                if not is_edited:
                    self.add(f"{code}/a_override.tf", old.hcl)
            case "other file":
                self.add(f"{code}/main.tf" if is_edited else own_file, block.hcl)
            case "tofu twin":
                self.add(own_file, old.hcl)
                if is_edited:
                    self.add(f"{code}/versions.tofu", new.hcl)
            case "linked file":
                self.add("common/versions.tf", block.hcl)
                self.add(own_file, Link("common/versions.tf"))
            case "file link moved":
                self.files |= {"common/old.txt": old.hcl, "common/new.txt": new.hcl}
                self.add(own_file, Link("common/new.txt" if is_edited else "common/old.txt"))
            case "renamed call":
                renamed = self._block(self.version, "n").hcl + moved("module.m", "module.n")
                self.add(own_file, renamed if is_edited else block.hcl)
            case "call moved inside" if is_edited:
                self._call_local(f"{code}/inner", block)
                self.add(own_file, moved("module.m", "module.local.module.m"))
            case "call moved inside":
                self.add(own_file, block.hcl)
            case "inner module":
                self._call_local(f"{code}/inner", block)
            case "inner module of two calls":
                self._call_local(f"{code}/inner", block)
                self.add(f"{code}/main.tf", call("./inner", "again").hcl)
            case "renamed module":
                self._call_local(f"{code}/inner" + "-2" * is_edited, block)
            case "outer module":
                self._call_local("shared/net", block)
            case "deep module":
                self._call_local(".lib/a", call("../../shared/b", "b"))
                self.add("shared/b/main.tf", block.hcl)
            case "linked module":
                self.add("shared/net/main.tf", block.hcl)
                self.add(f"{code}/net", Link("shared/net"))
                self.add(f"{code}/main.tf", call("./net", "local").hcl)
            case "submodule":
                self.add("third-party", Submodule({"net/main.tf": block.hcl}))
                self.add(f"{code}/main.tf", call(self.source_of("third-party/net"), "local").hcl)
            case "beside the unit":
                self.add(f"{self.root}/versions.tf", block.hcl)
            case "generated":
                self._generate(f"<<END\n{block.hcl}END")
            case "generated from a file":
                self.add("common/versions.tf", block.hcl)
                self._generate('file("${get_repo_root()}/common/versions.tf")')
            case "generated from a template":
                self.add("common/versions.tftpl", "${text}")
                self.add("common/text.json", json.dumps({"text": block.hcl}))
                values = 'jsondecode(file("${get_repo_root()}/common/text.json"))'
                self._generate(f'templatefile("${{get_repo_root()}}/common/versions.tftpl", {values})')

    def _call_local(self, folder, block):
        self.add(f"{folder}/main.tf", block.hcl)
        self.add(f"{self.code}/main.tf", call(self.source_of(folder), "local").hcl)

    def _generate(self, contents):
        self.unit_text += 'generate "versions" {\n  path = "generated_versions.tf"\n  if_exists = "overwrite"\n'
        self.unit_text += f"  contents = {contents}\n}}\n"

    def _add_module_from_files(self):
        code, version = self.code, self.version
        main = f"{code}/main.tf"
        constant = "const = true" if self.tool == "terraform" else ""
        variable = f'variable "ref" {{\n  default = "v%s"\n  {constant}\n}}\n'
        by_variable = call(f"{self.remotes.git}?ref=${{var.ref}}").hcl
        match self.layout.spelling:
            case "vendored":
                self.files |= VENDORED
                self.add(main, call(self.source_of(f"vendor/db-{version}")).hcl)
            case "folder link" | "folder made a link" | "link made a folder" as spelling:
                self.files |= VENDORED
                if spelling == ("link made a folder" if self.is_edited else "folder made a link"):
                    self.add("vendor/db/main.tf", module_code(version))
                else:
                    self.add("vendor/db", Link(f"vendor/db-{version}"))
                self.add(main, call(self.source_of("vendor/db")).hcl)
            case "link on the way":
                self.files |= {name.replace("/main", "/db/main"): text for name, text in VENDORED.items()}
                self.add("vendor/stable", Link(f"vendor/db-{version}"))
                self.add(f"{code}/library", Link("vendor/stable"))
                self.add(main, call("./library/db").hcl)
            case "code linked from a submodule":
                self.add("third-party", Submodule({"main.tf": module_code(version)}))
                self.add(f"{code}/db.tf", Link("third-party/main.tf"))
            case "the pipeline's tfvars" | "the settings' tfvars" as spelling:
                self.add(main, by_variable + variable % self.old)
                self.add(f"{code}/prod.tfvars", f'ref = "v{version}"\n')
                if spelling == "the settings' tfvars":
                    self.add(f"{code}/.tfwrap.toml", '[rehearsal]\nplan = ["-var-file=prod.tfvars"]\n')
            case "by workspace" | "by listed workspace" as spelling:
                if spelling == "by listed workspace":
                    self.add(f"{code}/.tfwrap.toml", '[rehearsal]\nworkspaces = ["default", "prod"]\n')
                self.add(main, by_variable.replace("var.ref", "local.refs[terraform.workspace]"))
                self.add(main, f'locals {{\n  refs = {{ default = "v1.0.0", prod = "v{version}" }}\n}}\n')
            case "submodule commit" | "submodule address":
                upstream = version if self.layout.spelling == "submodule address" else "upstream"
                self.add("third-party", Submodule({"main.tf": module_code(version)}, upstream))
                self.add(main, call(self.source_of("third-party")).hcl)
            case "module lock":
                self.add(main, call("acme/db/null", version=">= 1.0").hcl)
            case "variable":
                self.add(main, by_variable + variable % version)
            case "local":
                self.add(main, by_variable.replace("var.", "local."))
                self.add(f"{code}/locals.tf", f'locals {{\n  ref = "v{version}"\n}}\n')
            case "tfvars":
                self.add(main, by_variable + variable % self.old)
                if self.is_edited:
                    self.add(f"{code}/terraform.tfvars", f'ref = "v{version}"\n')
            case "auto.tfvars.json":
                self.add(main, by_variable + variable % self.old)
                self.add(f"{code}/refs.auto.tfvars.json", json.dumps({"ref": f"v{version}"}))
            case "variable of an inner module":
                self.add(f"{code}/inner/main.tf", by_variable + variable % self.old)
                self.add(main, call("./inner", "local", ref=f"v{version}").hcl)

    def _add_bystander(self):
        match self.layout.bystander:
            case "another root":  # whose state is elsewhere, and whose versions are its own
                self.add("other/main.tf", call(f"{self.remotes.git}?ref=v1.0.0").hcl)
                self.add("other/.terraform-version", "1.9.8\n")
            case "an example":
                self.add("examples/basic/main.tf", call(self.source_of(self.code, "examples/basic"), "basic").hcl)
                if self.tool == "tofu":
                    self.add("examples/basic/name.tofu", "locals {}\n")
            case "a library":
                self.add("modules/label/main.tf", 'variable "name" {}\noutput "id" { value = var.name }\n')
