"""Terragrunt's files for a drawn layout."""

import json

from tests.rehearsal.layout_files import VENDORED, Link, Submodule, call, module_code

TOP = "${get_repo_root()}"
INCLUDE = f'include "root" {{\n  path = "{TOP}/root.hcl"\n}}\n'


def add_terragrunt_files(draft):
    """Returns the folder in which Terragrunt plans."""
    runner, root = draft.layout.runner, draft.root
    binary = f'terraform_binary = "{draft.tool}"\n' if draft.layout.pin == "none" else ""
    draft.add("root.hcl", binary + draft.remotes.remote_state_block)
    sources = {
        "unit with a source": f"{draft.source_of('.', root)}//catalog/app",
        "unit with a computed source": f'${{get_env("CATALOG", "{TOP}")}}//catalog/app',
        "stack with a source": f"{TOP}//catalog/app",
    }
    unit = INCLUDE + draft.unit_text + (_source(sources[runner]) if runner in sources else "")
    if runner == "remote unit":
        _add_remote_unit(draft)
    elif runner == "remote stack":
        return _add_remote_stack(draft)
    elif "stack" in runner:
        draft.add("units/app/terragrunt.hcl", unit)
        draft.add(f"{root}/terragrunt.stack.hcl", _part("unit", draft.source_of("units/app", root)))
        return f"{root}/.terragrunt-stack/app"
    else:
        draft.add(f"{root}/terragrunt.hcl", unit)
    return root


def _source(text):
    return f'terraform {{\n  source = "{text}"\n}}\n'


def _part(kind, source, values="{}"):
    return f'{kind} "app" {{\n  source = "{source}"\n  path = "app"\n  values = {values}\n}}\n'


def _add_remote_unit(draft):
    address, tag = f"{draft.remotes.git}//sub", f"v{draft.version}"
    path = f"{draft.root}/terragrunt.hcl"

    def at(ref):
        return _source(f"{address}?ref={ref}")

    def including(file, more=""):
        return f'include "app" {{\n  path = "{TOP}/common/{file}"\n{more}}}\n'

    match draft.layout.spelling:
        case "json":
            unit = {"include": {"root": {"path": f"{TOP}/root.hcl"}}, "terraform": {"source": f"{address}?ref={tag}"}}
            draft.add(f"{path}.json", json.dumps(unit))
            return
        case "literal":
            unit = at(tag)
        case "local":
            unit = f'locals {{\n  ref = "{tag}"\n}}\n' + at("${local.ref}")
        case "format":
            unit = at('${format("v%d.%d.%d", ' + draft.version.replace(".", ", ") + ")}")
        case "file":
            draft.add("VERSION", f"{tag}\n")
            unit = at('${trimspace(file(find_in_parent_folders("VERSION")))}')
        case "yaml":
            draft.add("common/prod.yaml", f"modules:\n  app: {tag}\n")
            unit = f'locals {{\n  env = "prod"\n  all = yamldecode(file("{TOP}/common/${{local.env}}.yaml"))\n}}\n'
            unit += at("${local.all.modules.app}")
        case "tfvars":
            draft.add("common/refs.tfvars", f'ref = "{tag}"\n')
            unit = at(f'${{jsondecode(read_tfvars_file("{TOP}/common/refs.tfvars")).ref}}')
        case "other config":
            draft.add("env.hcl", f'locals {{\n  ref = "{tag}"\n}}\n')
            unit = at('${read_terragrunt_config(find_in_parent_folders("env.hcl")).locals.ref}')
        case "include":
            draft.add("common/app.hcl", at(tag))
            unit = including("app.hcl")
        case "exposed include":
            draft.add("common/app.hcl", f'locals {{\n  ref = "{tag}"\n}}\n')
            unit = including("app.hcl", "  expose = true\n") + at("${include.app.locals.ref}")
        case "include changed":
            draft.files |= {"common/old.hcl": at(f"v{draft.old}"), "common/new.hcl": at(f"v{draft.new}")}
            unit = including("new.hcl" if draft.is_edited else "old.hcl")
        case "overridden":
            draft.add("common/app.hcl", at(f"v{draft.old}"))
            unit = including("app.hcl", '  merge_strategy = "deep"\n') + (at(tag) if draft.is_edited else "")
        case "get_env":
            unit = at(f'${{get_env("REF", "{tag}")}}')
        case "run_cmd":
            draft.add("scripts/ref.sh", f"echo {tag}\n")
            unit = at(f'${{run_cmd("--terragrunt-quiet", "sh", "{TOP}/scripts/ref.sh")}}')
        case "feature":
            unit = f'feature "ref" {{\n  default = "{tag}"\n}}\n' + at("${feature.ref.value}")
        case "by folder":
            draft.add("common/refs.json", json.dumps({draft.root.rpartition("/")[2]: tag, "other": "v1.0.0"}))
            unit = at(f'${{jsondecode(file("{TOP}/common/refs.json"))[basename(get_terragrunt_dir())]}}')
        case "registry":
            unit = _source(f"tfr://{draft.remotes.registry_host}/acme/db/null?version={draft.version}")
        case "nearer file added":
            draft.add("VERSION", f"v{draft.old}")
            draft.files |= {f"{draft.root}/VERSION": tag} if draft.is_edited else {}
            unit = at('${file(fileexists("VERSION") ? "VERSION" : find_in_parent_folders("VERSION"))}')
        case "vendored source":
            draft.files |= VENDORED
            unit = _source(draft.source_of(f"vendor/db-{draft.version}", draft.root))
        case "linked source":
            draft.files |= VENDORED | {"vendor/db": Link(f"vendor/db-{draft.version}")}
            unit = _source(f'${{get_env("VENDOR", "{TOP}/vendor")}}/db')
        case "source in a submodule":
            draft.add("third-party", Submodule({"db/main.tf": module_code(draft.version)}))
            unit = _source(f'${{get_env("VENDOR", "{TOP}/third-party")}}//db')
        case "was no unit" if not draft.is_edited:
            draft.add(f"{draft.root}/main.tf", module_code(draft.old) + draft.remotes.backend_block)
            return
        case "was no unit":
            unit = at(tag)
        case "input":
            _add_call_by_variable(draft)
            unit = _source(f"{TOP}/catalog/app") + f'inputs = {{ ref = "{tag}" }}\n'
        case "var file":
            _add_call_by_variable(draft)
            draft.add("common/refs.tfvars", f'ref = "{tag}"\n')
            arguments = f'commands = ["init", "plan", "apply"]\n    required_var_files = ["{TOP}/common/refs.tfvars"]'
            unit = f'terraform {{\n  source = "{TOP}/catalog/app"\n'
            unit += f'  extra_arguments "refs" {{\n    {arguments}\n  }}\n}}\n'
    draft.add(path, INCLUDE + unit)


def _add_call_by_variable(draft):
    constant = "const = true" if draft.tool == "terraform" else ""
    draft.add("catalog/app/main.tf", f'variable "ref" {{\n  default = "v1.0.0"\n  {constant}\n}}\n')
    draft.add("catalog/app/main.tf", call(f"{draft.remotes.git}?ref=${{var.ref}}").hcl)


def _add_remote_stack(draft):
    root, tag = draft.root, f"v{draft.version}"
    address = f"{draft.remotes.git}//sub"
    by_values = INCLUDE + _source(f"{address}?ref=${{values.ref}}")
    template = draft.source_of("units/app", root)
    planned = f"{root}/.terragrunt-stack/app"
    match draft.layout.spelling:
        case "values":
            draft.add("units/app/terragrunt.hcl", by_values)
            stack = _part("unit", template, f'{{ ref = "{tag}" }}')
        case "values from a file":
            draft.add("units/app/terragrunt.hcl", by_values)
            draft.add("common/values.yaml", f"ref: {tag}\n")
            stack = _part("unit", template, f'yamldecode(file("{TOP}/common/values.yaml"))')
        case "remote template":
            stack = _part("unit", f"{draft.remotes.git}//unit?ref={tag}")
        case "other template" | "renamed unit" as spelling:
            for version in (draft.old, draft.new):
                draft.files[f"units/app-{version}/terragrunt.hcl"] = INCLUDE + _source(f"{address}?ref=v{version}")
            stack = _part("unit", f"{template}-{draft.version}")
            if spelling == "renamed unit" and draft.is_edited:
                stack = stack.replace('unit "app"', 'unit "database"')
        case "inner stack":
            draft.add("units/app/terragrunt.hcl", by_values)
            draft.add("stacks/app/terragrunt.stack.hcl", _part("unit", f"{TOP}/units/app", f'{{ ref = "{tag}" }}'))
            stack = _part("stack", draft.source_of("stacks/app", root))
            planned += "/.terragrunt-stack/app"
    draft.add(f"{root}/terragrunt.stack.hcl", stack)
    return planned
