"""`tfwrap rehearse` ends 0 only when plans have earned it. Each of these changes once got the wrong status."""

import re

import pytest

from tests.rehearsal.layout_files import CERTIFICATE, call, module_code, requiring_tls
from tests.support import binaries
from tests.support.bumping import commit, differences, publish, rehearse, waive_every_rule
from tests.support.registries import Registry, Repository
from tests.support.upgrading import apply, git, only_have

RELEASE = "1.9.8"
REPLACED = "module.m.terraform_data.db"
INCLUDE = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n'
LOCK = ".terraform.lock.hcl"


@pytest.fixture
def module(box):
    """A module whose v2.0.0 replaces what v1.0.0 made, and a project that is pinned."""
    only_have(box, RELEASE, "1.15.5", "tofu 1.11.5")
    box.write({".terraform-version": RELEASE})
    repository = Repository(box.root / "module")
    for version in ("1.0.0", "2.0.0"):
        repository.commit({"main.tf": module_code(version)}, f"v{version}")
    return repository


@pytest.fixture
def registry(box, module):
    waive_every_rule(box)
    with Registry(box.root / "registry") as server:
        box.env |= server.environment()
        publish(server, "tls", "4.1.0")
        yield server


def calling(module, **arguments):
    return call(f"{module.source}?ref=v1.0.0", **arguments).hcl


def edit(box, name, old="v1.0.0", new="v2.0.0"):
    text = (box.project / name).read_text()
    assert old in text
    box.write({name: text.replace(old, new)})


def roots(box, *args, status, **options):
    return {root["root"]: root for root in rehearse(box, "--no-blame", *args, status=status, **options)}


def differing(box, root=".", **options):
    return [address for address, _ in differences(roots(box, status=1, **options)[root])]


def said(box, status, **options):
    return box.tfwrap("rehearse", "--no-blame", status=status, **options).stdout


def forget_what_init_left(box):
    box.run("/bin/rm", "-rf", *box.project.rglob(".terraform"), *box.project.rglob(".terragrunt-cache"))


def backend(box):
    return f'terraform {{\n  backend "local" {{\n    path = "{box.root}/prod.tfstate"\n  }}\n}}\n'


def apply_unit(box, files, shared=""):
    """Applies and commits the unit `live/app`, whose state is outside the repository."""
    (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    generate = 'generate = { path = "backend.tf", if_exists = "overwrite" }'
    state = (
        f'remote_state {{\n  backend = "local"\n  {generate}\n  config = {{ path = "{box.root}/prod.tfstate" }}\n}}\n'
    )
    box.write({"root.hcl": state + shared, **files})
    commit(box)
    env = {"TG_TF_PATH": binaries.real(RELEASE), "TG_NON_INTERACTIVE": "true"}
    box.run("terragrunt", "run", "--", "apply", "-auto-approve", cwd=box.project / "live/app", env=env)
    git(box, "git clean -qfdx")


def test_a_root_in_a_hidden_folder_is_rehearsed(box, module):
    box.write({".infra/main.tf": calling(module)})
    apply(box, RELEASE, cwd=box.project / ".infra")
    commit(box)
    edit(box, ".infra/main.tf")
    assert differing(box, ".infra") == [REPLACED]


def test_a_root_that_an_example_calls_is_rehearsed(box, module):
    box.write({"main.tf": calling(module), "examples/basic/main.tf": call("../..", "basic").hcl})
    apply(box, RELEASE)
    commit(box)
    edit(box, "main.tf")
    assert differing(box) == [REPLACED]


@pytest.mark.parametrize("kind", ["archive", "fork"])
def test_a_source_that_changes_with_no_version_in_it_is_a_move(box, module, kind):
    sources = []
    for name, version in (("vpc-41", "1.0.0"), ("vpc-42", "2.0.0")):
        copy = Repository(box.root / name)
        copy.commit({"main.tf": module_code(version)}, "v1.0.0")
        copy.git("archive", "-o", f"{copy.path}.zip", "HEAD")
        sources.append(f"file://{copy.path}.zip" if kind == "archive" else f"{copy.source}?ref=v1.0.0")
    box.write({"main.tf": call(sources[0]).hcl})
    apply(box, RELEASE)
    commit(box)
    edit(box, "main.tf", *sources)
    assert differing(box) == [REPLACED]


def test_an_edit_that_the_new_version_needs_is_no_difference(box, module):
    code = 'variable "size" { default = "small" }\nresource "terraform_data" "db" { triggers_replace = %s }\n'
    module.commit({"main.tf": code % "var.size"}, "v1.0.0")
    module.commit({"main.tf": code % "lower(var.size)"}, "v2.0.0")
    box.write({"main.tf": calling(module)})
    apply(box, RELEASE)
    commit(box)
    box.write({"main.tf": calling(module, size="SMALL").replace("v1.0.0", "v2.0.0")})
    assert roots(box, status=0)["."]["baseline"] == "the base's code"


def test_a_change_cannot_narrow_its_own_trial(box, module):
    box.write({"main.tf": calling(module) + 'resource "terraform_data" "other" {}\n'})
    apply(box, RELEASE)
    commit(box)
    edit(box, "main.tf")
    narrowing = [f'plan = ["{flag}"]' for flag in ("-target=terraform_data.other", "-refresh-only", "-destroy")]
    for setting in (*narrowing, 'workspaces = ["prod"]'):
        box.write({".tfwrap.toml": f"[rehearsal]\n{setting}\n"})
        assert differing(box) == [REPLACED]


def test_plans_of_an_empty_state_prove_nothing(box, module):
    box.write({"main.tf": calling(module) + 'terraform {\n  backend "local" {}\n}\n'})
    apply(box, RELEASE, init=[f"-backend-config=path={box.root}/prod.tfstate"])
    commit(box)
    forget_what_init_left(box)
    module.commit({"main.tf": module_code("1.0.1")}, "v1.0.1")
    edit(box, "main.tf", new="v1.0.1")
    assert "the state is empty" in said(box, status=3)


def test_validate_alone_proves_nothing(box, module):
    box.write({"main.tf": calling(module) + 'variable "env" {}\n'})
    commit(box)
    edit(box, "main.tf")
    assert "stateless = true" in said(box, status=3)


def test_a_module_that_nothing_calls_needs_no_state(box, registry):
    aliases = requiring_tls("4.1.0").hcl.replace('"4.1.0"', '"4.1.0", configuration_aliases = [tls.other]')
    key = 'resource "tls_private_key" "k" {\n  provider = tls.other\n  algorithm = "RSA"\n}\n'
    box.write({"main.tf": module_code("1.0.0"), "modules/x/main.tf": aliases + key})
    apply(box, RELEASE)
    commit(box)
    edit(box, ".terraform-version", RELEASE, "1.15.5")
    assert list(roots(box, status=0)) == [".", "modules/x"]


def test_with_no_pin_the_host_in_the_lock_says_that_opentofu_runs_it(box, registry):
    (box.project / ".terraform-version").unlink()
    box.write({"main.tf": backend(box) + CERTIFICATE})
    apply(box, "tofu 1.11.5")
    commit(box)
    publish(registry, "tls", "4.2.0")
    box.run(binaries.real("tofu 1.11.5"), "init", "-upgrade")
    forget_what_init_left(box)
    assert differing(box) == ["tls_self_signed_cert.ca"]


def test_a_lock_or_a_constraint_that_init_refuses_is_a_fault(box, registry):
    box.write({"main.tf": requiring_tls("4.1.0").hcl + module_code("1.0.0")})
    apply(box, RELEASE)
    commit(box)
    forget_what_init_left(box)
    box.write({LOCK: re.sub(r'"(h1|zh):(.)(.)', r'"\1:\2\3\2\3', (box.project / LOCK).read_text())})
    assert "matches none of the checksums" in said(box, status=1)
    for constraint in ("^4.2", "v4.2.0"):
        git(box, "git reset -q --hard")
        edit(box, "main.tf", "4.1.0", constraint)
        assert "`init`" in said(box, status=1)


def test_a_raised_lower_bound_that_a_module_rules_out_is_a_fault(box, module, registry):
    publish(registry, "tls", "4.2.0")
    module.commit({"versions.tf": requiring_tls("~> 4.1.0").hcl}, "v1.0.0")
    box.write({"main.tf": calling(module) + requiring_tls("~> 4.0").hcl, ".gitignore": LOCK})
    apply(box, RELEASE)
    commit(box)
    edit(box, "main.tf", "~> 4.0", "~> 4.2")
    assert "no version of a provider meets all its constraints" in said(box, status=1)


def test_a_submodule_that_is_not_checked_out_is_named(box, module):
    Repository(box.project.parent)
    git(box, f"git -c protocol.file.allow=always submodule add -q {module.path} modules")
    git(box, "git -C modules checkout -q v1.0.0")
    apply_unit(box, {"live/app/terragrunt.hcl": INCLUDE + 'terraform {\n  source = "../../modules//."\n}\n'})
    git(box, "git -C modules checkout -q v2.0.0; git commit -qam bump")
    assert differences(roots(box, "--base", "HEAD^", status=1)["live/app"])
    git(box, "git submodule deinit -q modules")
    assert "the submodule modules is not checked out" in str(roots(box, "--base", "HEAD^", status=3))


def with_ref(expression):
    return 'terraform {\n  source = "SOURCE//.?ref=${%s}"\n}\n' % expression  # noqa: UP031


COMPUTED = {
    "a VERSION file": (with_ref('trimspace(file(find_in_parent_folders("VERSION")))'), {"live/VERSION": "v1.0.0\n"}),
    "a key that is the folder's name": (
        with_ref('yamldecode(file("../versions.yaml"))[basename(get_terragrunt_dir())]'),
        {"live/versions.yaml": "app: v1.0.0\n"},
    ),
    "a file whose name is computed": (
        'locals {\n  env = "prod"\n}\n' + with_ref('yamldecode(file("../${local.env}.yaml")).app'),
        {"live/prod.yaml": "app: v1.0.0\n"},
    ),
    "the default of get_env": (with_ref('get_env("REF", "v1.0.0")'), {}),
    "a call in a generate block": (
        'generate "m" {\n  path = "m.tf"\n  if_exists = "overwrite"\n'
        f"  contents = <<END\n{call('SOURCE?ref=v1.0.0').hcl}END\n}}\n",
        {},
    ),
    "an include whose path comes from run_cmd": (
        'include "common" {\n  path = run_cmd("--terragrunt-quiet", "sh", "-c", "echo ../../common/app.hcl")\n}\n',
        {"common/app.hcl": with_ref('"v1.0.0"')},
    ),
}


@pytest.mark.parametrize("way", COMPUTED)
def test_a_version_that_terragrunt_computes_is_followed(box, module, way):
    unit, others = COMPUTED[way]
    files = {**others, "live/app/terragrunt.hcl": INCLUDE + unit}
    apply_unit(box, {name: text.replace("SOURCE", module.source) for name, text in files.items()})
    edit(box, next(iter(files)))
    assert differing(box, "live/app")


def test_a_file_that_a_unit_generates_from_is_judged_in_that_unit_and_is_no_root(box, module):
    contents = 'file("${get_parent_terragrunt_dir()}/shared/versions.tf")'
    generate = (
        f'generate "versions" {{\n  path = "versions.tf"\n  if_exists = "overwrite"\n  contents = {contents}\n}}\n'
    )
    files = {"live/app/terragrunt.hcl": INCLUDE, "live/app/main.tf": "", "shared/versions.tf": calling(module)}
    apply_unit(box, files, generate)
    edit(box, "shared/versions.tf")
    assert list(roots(box, status=1)) == ["live/app"]


def test_a_module_that_a_computed_source_names_is_judged_in_its_unit(box, module):
    source = 'terraform {\n  source = "${get_env("MODULES", "../../modules")}//app"\n}\ninputs = { env = "prod" }\n'
    code = calling(module) + 'variable "env" {}\n'
    apply_unit(box, {"live/app/terragrunt.hcl": INCLUDE + source, "modules/app/main.tf": code})
    edit(box, "modules/app/main.tf")
    assert differing(box, "live/app") == [REPLACED]
