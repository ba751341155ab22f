"""Commands that once reached the wrong object, no object, or a false stop. Each runs on a real binary."""

import json
import shlex

import pytest

WEB = 'resource "terraform_data" "web" {{\n  {}\n}}\n'
INNER = {"inner/main.tf": 'resource "terraform_data" "it" {}\n'}
BUCKET = 'resource "terraform_data" "bucket" {}\n'
SVC = 'module "svc" {\n  source = "./inner"\n  for_each = toset(["a", "b"])\n}\n'


def suggestions(result):
    return [shlex.split(line) for line in result.stderr.splitlines() if line.startswith("    ")]


def with_both_kinds_of_key(project):
    project.apply({"main.tf": WEB.format("count = 2")})
    project.apply({"main.tf": WEB.format('for_each = toset(["1"])')}, '-target=terraform_data.web["1"]')
    assert {"terraform_data.web[1]", 'terraform_data.web["1"]'} <= project.objects()


def test_a_name_that_is_a_resource_and_a_module_has_two_readings(project):
    project.apply(INNER | {"main.tf": 'resource "terraform_data" "db" {}\nmodule "db" {\n  source = "./inner"\n}\n'})
    result = project.stopped("destroy", "-auto-approve", "-target=db")
    assert "more than one way" in result.stderr
    assert suggestions(result) == [["-target=terraform_data.db"], ["-target=module.db"]]
    # The resource is still a reading when only the state has it.
    project.box.write({"main.tf": 'module "db" {\n  source = "./inner"\n}\n'})
    assert "more than one way" in project.stopped("destroy", "-auto-approve", "-target=db").stderr


def test_a_destroy_that_is_run_again_leaves_the_other_kind_of_key(project):
    with_both_kinds_of_key(project)
    project.run("destroy", "-auto-approve", "-target=terraform_data.web[1]")
    assert "reading" not in project.stopped("destroy", "-auto-approve", "-target=terraform_data.web[1]").stderr
    assert project.objects() == {"terraform_data.web[0]", 'terraform_data.web["1"]'}


def test_a_dotted_key_that_is_both_kinds_has_two_readings(project):
    with_both_kinds_of_key(project)
    result = project.stopped("destroy", "-auto-approve", "-target=terraform_data.web.1")
    assert sorted(suggestions(result)) == [['-target=terraform_data.web["1"]'], ["-target=terraform_data.web[1]"]]


def test_a_destination_is_repaired_only_to_a_key_that_the_configuration_has(project):
    project.apply({"main.tf": WEB.format("count = 1")})
    project.box.write({"main.tf": WEB.format('for_each = toset(["a", "b", "c"])')})
    result = project.stopped("state", "mv", "terraform_data.web[0]", "terraform_data.web[]")
    assert suggestions(result) == [[f'terraform_data.web["{key}"]'] for key in "abc"]
    project.stopped("state", "mv", "terraform_data.web[0]", "terraform_data.web[d]")
    project.run("state", "mv", "terraform_data.web[0]", "terraform_data.web[b]")
    assert project.objects() == {'terraform_data.web["b"]'}


def test_a_typo_stops_and_an_orphan_runs_in_silence(project):
    project.apply(INNER | {"main.tf": BUCKET + SVC + WEB.format("")})
    project.box.write({"main.tf": BUCKET + SVC})
    assert suggestions(project.stopped("apply", "-auto-approve", "-target=module.scv")) == [["-target=module.svc"]]
    result = project.stopped("apply", "-auto-approve", "-replace=terraform_data.buckt")
    assert suggestions(result) == [["-replace=terraform_data.bucket"]]
    assert project.run("apply", "-auto-approve", "-target=terraform_data.web").stderr == ""
    assert "terraform_data.web" not in project.objects()


def test_the_origin_of_a_move_names_something_only_until_it_is_applied(project):
    project.apply({"main.tf": WEB.format("")})
    project.box.write({"main.tf": BUCKET + "moved {\n  from = terraform_data.web\n  to = terraform_data.bucket\n}\n"})
    both = ["-target=terraform_data.web", "-target=terraform_data.bucket"]
    assert project.run("apply", "-auto-approve", *both).stderr == ""
    result = project.stopped("apply", "-auto-approve", "-target=terraform_data.web")
    assert suggestions(result) == [["-target=terraform_data.bucket"]]


@pytest.mark.parametrize("address", ["terraform_data.web", "module.off"])
def test_a_count_of_0_names_something_only_while_the_state_has_it(project, address):
    config = WEB.format("count = N") + 'module "off" {\n  source = "./inner"\n  count = N\n}\n'
    project.apply(INNER | {"main.tf": config.replace("N", "1")})
    project.box.write({"main.tf": config.replace("N", "0")})
    assert project.run("apply", "-auto-approve", f"-target={address}").stderr == ""
    assert "its count is 0" in project.stopped("apply", "-auto-approve", f"-target={address}").stderr


@pytest.mark.parametrize("flag", ["target", "exclude"])
@pytest.mark.parametrize("release", ["tofu 1.11.5", "tofu 1.9.1", "1.9.8"])
def test_a_typo_in_a_file_of_addresses_stops(local, release, flag):
    local.use(release)
    local.apply({"main.tf": BUCKET + WEB.format(""), "list": "# note\nterraform_data.buckt\n"})
    result = local.stopped("plan", "-destroy", f"-{flag}-file=list")
    assert "list:2: terraform_data.buckt is not in" in result.stderr
    assert suggestions(result) == [["terraform_data.bucket"]]
    destroyed = {"target": "terraform_data.bucket", "exclude": "terraform_data.web"}[flag]
    for text in (
        "terraform_data.bucket",
        "\ufeff# note\r\n\r\n  terraform_data.bucket  \r\n",
        "# note\rterraform_data.b*\r",
    ):
        local.box.write({"list": text})
        assert local.planned("-destroy", f"-{flag}-file=list") == {destroyed}


def test_a_state_in_a_pipe_is_left_for_the_binary(local):
    local.apply({"main.tf": BUCKET + WEB.format("")})
    local.box.write({"main.tf": BUCKET})
    result = local.box.run("bash", "-c", "terraform state list -state=<(cat terraform.tfstate) terraform_data.web")
    assert (result.stdout, result.stderr) == ("terraform_data.web\n", "")


@pytest.mark.parametrize(
    ("keys", "declarations", "key"),
    [
        ("var.m", 'variable "m" { type = map(string) }', "1"),
        ("toset(var.l)", 'variable "l" {\n  type = list(any)\n  default = [1, "a"]\n}', "1"),
        ('toset(true ? [1, 2] : ["a"])', "", "2"),
        ("toset([terraform.workspace])", "", "default"),
    ],
)
def test_keys_are_those_that_the_binary_gives(local, keys, declarations, key):
    config = WEB.format(f"for_each = {keys}") + declarations
    local.box.write({"main.tf": config, "terraform.tfvars": 'm = { 1.0 = "x" }\n' * ("var.m" in keys)})
    address = f'terraform_data.web["{key}"]'
    assert local.run("apply", "-auto-approve", f"-target={address}").stderr == ""
    assert local.objects() == {address}
    local.stopped("plan", '-target=terraform_data.web["1.0"]')


def test_keys_that_a_caller_passes_to_each_instance_are_known(local):
    call = 'module "m" {\n  source = "./inner"\n  for_each = { a = ["x"], b = ["y"] }\n  names = each.value\n}\n'
    inner = 'variable "names" { type = set(string) }\n' + WEB.format("for_each = var.names")
    local.box.write({"main.tf": call, "inner/main.tf": inner})
    local.run("init")
    assert local.run("plan", '-target=module.m["b"].terraform_data.web["y"]').stderr == ""
    local.stopped("plan", '-target=module.m["a"].terraform_data.web["y"]')
    assert local.planned("-target=**.*.*[x*]") == {'module.m["a"].terraform_data.web["x"]'}


@pytest.mark.parametrize(
    "line",
    [
        "taint module.svc[*]",
        "taint terraform_data.buckt",
        "taint -lock=false terraform_data.web",
        "state show module.svc[*].terraform_data.it",
        "state mv terraform_data.bucket bucket2",
        "state mv module.svc[a] svc2",
        "state mv terraform_data.web[0] web2[x]",
        "state rm terraform_data.nev",
        "state list module.svc.terraform_data.*",
        "import terraform_data.nev id",
        "import terraform_data.mor id",
        "plan -replace=module.svc[*]",
        "plan -replace=terraform_data.wbe",
        "plan -destroy -target=svc[*]",
        "plan -destroy -target=web*.*x[",
        "plan -destroy -target=module.svc[c]",
    ],
)
def test_every_suggestion_works_when_pasted(local, line):
    local.apply(INNER | {"main.tf": BUCKET + SVC + WEB.format("count = 2") + 'resource "terraform_data" "net" {}\n'})
    local.box.write(
        {"new.tf": 'resource "terraform_data" "new" {}\nresource "terraform_data" "more" {\n  count = 1\n}'}
    )
    state = (local.box.project / "terraform.tfstate").read_text()
    words = line.split()
    offered = suggestions(local.stopped(*words))
    assert offered or "x[" in line
    for suggestion in offered:
        pasted = words[:-1] + suggestion
        if suggestion[0] == "terraform":
            pasted = suggestion[1:]
        elif words[0] == "import":
            pasted = ["import", *suggestion, "id"]
        result = local.run(*pasted)
        assert "warning" not in result.stderr and "No changes" not in result.stdout, pasted
        local.box.write({"terraform.tfstate": state})


def test_a_misspelt_import_does_not_offer_what_is_managed_already(project):
    project.apply({"main.tf": BUCKET})
    result = project.stopped("import", "terraform_data.buckt", "id")
    assert "terraform_data.bucket is in the state already" in result.stderr
    assert suggestions(result) == []


def test_a_valid_address_is_repaired_only_if_no_provider_could_have_its_type(local):
    calls = "".join(f'module "{name}" {{\n  source = "./outer"\n}}\n' for name in ("gateway", "null_resource"))
    outer = {"outer/main.tf": 'module "proxy" {\n  source = "../inner"\n}\n'}
    local.apply(INNER | outer | {"main.tf": calls + 'resource "null_resource" "proxy" {}\n'})
    local.box.write({"main.tf": calls})
    local.run("destroy", "-auto-approve", "-target=null_resource.proxy")
    local.stopped("destroy", "-auto-approve", "-target=null_resource.proxy")
    assert local.planned("-destroy", "-target=gateway.proxy") == {"module.gateway.module.proxy.terraform_data.it"}


def test_check_reports_address_problems_and_runs_no_binary(project):
    project.apply({"main.tf": BUCKET})
    result = project.box.tfwrap("check", "--", "plan", "-target=terraform_data.buckt", status=int(not project.backend))
    assert "terraform_data.buckt is not in the configuration" in result.stdout + result.stderr
    assert "-target=terraform_data.bucket" in result.stdout + result.stderr
    project.box.tfwrap("check", "--", "plan", "-target=terraform_data.b*")
    project.box.tfwrap("check", "--", "plan", "-target=a..b", status=1)
    document = project.box.tfwrap("check", "--format", "json", "--", "plan", "-target=a..b", status=1).stdout
    assert "a..b is not a valid address" in json.dumps(json.loads(document))
