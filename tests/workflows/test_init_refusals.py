import json
import random

import pytest

from tests.support import binaries
from tests.support.files import commit_all, world_in, write_files
from tests.support.rule_fixtures import SessionWith, catalogue
from tests.support.seeds import seeds
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import Version, parse_constraint
from tfwrap.objects.provider_constraints import normalized
from tfwrap.project.init_refusals import init_refusals
from tfwrap.project.session import Root

SEEDS = seeds(1)
LOCK = ".terraform.lock.hcl"
ENTRY = 'provider "registry.terraform.io/hashicorp/random" {\n  version = "3.8.1"\n%s}\n'
CHILD = 'module "m" {\n  source = "./m"\n}\n'


def needing(constraint):
    return f'terraform {{\n  required_providers {{\n    random = {{ version = "{constraint}" }}\n  }}\n}}\n'


def refusals(box):
    session = SessionWith(world_in(box.project), catalogue())
    return init_refusals(session, session.engine(Root(TERRAFORM, str(box.project))), Version(1, 9, 8))


def init_fails(box):
    return bool(box.run(binaries.real("1.9.8"), "init", status=None).returncode)


@pytest.mark.parametrize(
    ("files", "rule", "said"),
    [
        ({"m/main.tf": needing("< 3.5"), LOCK: ENTRY % ""}, "provider-lock", "hashicorp/random 3.8.1 is locked"),
        ({LOCK: ENTRY % '  constraints = ">= 3.4"\n'}, "provider-lock", 'must be written ">= 3.4.0"'),
        ({"m/main.tf": needing("< 3.0")}, "provider-constraints", "this asks for < 3.0"),
    ],
)
def test_check_fails_where_init_would(box, files, rule, said):
    box.have("1.9.8")
    box.write({".terraform-version": "1.9.8", "main.tf": needing(">= 3.4") + CHILD, "m/main.tf": ""} | files)
    report = box.tfwrap("check", status=1).stdout
    assert (f"error[{rule}]" in report, said in report, "no rule stops" in report) == (True, True, False)
    assert "was not run" not in box.terraform("init", status=1).stderr
    box.tfwrap("check", "--", "fmt")
    box.tfwrap("check", env={"TFWRAP_IGNORE": rule})


def test_a_fetched_module_that_needs_a_newer_provider_than_the_root_allows_fails_check(box):
    box.have("1.9.8")
    repository = commit_all(write_files(box.root / "package", {"main.tf": needing(">= 4.0")}), tag="v1")
    box.write({".terraform-version": "1.9.8"})
    box.write({"main.tf": needing("~> 3.0") + CHILD.replace("./m", f"git::file://{repository}")})
    box.terraform("init", status=1)
    (finding,) = [each for each in box.findings(status=1) if each["severity"] == "error"]
    assert (finding["rule"], finding["file"]) == ("provider-constraints", "main.tf")
    assert [each["file"] for each in finding["related"]] == [".terraform/modules/m/main.tf"]


def test_a_lock_that_init_upgrade_will_replace_does_not_fail_it(box):
    box.write({".terraform-version": "1.9.8", "main.tf": needing("> 3.8.1"), LOCK: ENTRY % ""})
    box.tfwrap("check", "--", "init", status=1)
    box.tfwrap("check", "--", "init", "-upgrade")


@pytest.mark.parametrize(
    "lock",
    [
        ENTRY % "",
        "\ufeff" + (ENTRY % '  constraints = ">= 3.0.0, ~> 3.8"\n').replace("\n", "\r\n"),
        ENTRY % '  constraints = ""\n',
        ENTRY % '  constraints = "latest"\n',
        ENTRY % "  hashes = []\n",
        ENTRY % '  hashes = ["abc"]\n',
        ENTRY % '  platforms = ["linux"]\n',
        ENTRY % "" * 2,
        ENTRY % "" + 'module "m" {}\n',
        ENTRY % "" + "terraform {}\n",
        ENTRY % '<<<<<<< ours\n  constraints = "3.8.1"\n=======\n>>>>>>> theirs\n',
        (ENTRY % "").replace("3.8.1", "3.8"),
        (ENTRY % "").replace('  version = "3.8.1"\n', ""),
        (ENTRY % "").replace("registry.terraform.io/", ""),
        (ENTRY % "").replace("hashicorp", "HashiCorp"),
    ],
)
def test_a_lock_is_refused_just_when_init_refuses_it(box, lock):
    box.write({"main.tf": needing(">= 3.0"), LOCK: lock})
    assert bool(refusals(box)) == init_fails(box)


def generated_constraint(generator):
    operators = generator.choices(
        ["", "= ", "!= ", ">", ">= ", ">= ", "< ", "<=", "~> ", "~>"], k=generator.randint(1, 2)
    )
    numbers = ["2", "3", "4", "3.0", "3.8", "3.9", "3.8.0", "3.8.1", "3.8.2"]
    return ",".join(operator + generator.choice(numbers) for operator in operators)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_locked_version_is_ruled_out_just_when_init_says_so(box, seed):
    generator = random.Random(seed)
    for _ in range(15):
        constraint = generated_constraint(generator)
        box.write({"main.tf": needing(constraint), LOCK: ENTRY % ""})
        assert bool(refusals(box)) == init_fails(box), constraint


@pytest.mark.parametrize("seed", SEEDS)
def test_a_constraint_is_normalized_as_the_binary_does_it(box, seed):
    generator = random.Random(seed)
    texts = {f"p{at}": f"{generated_constraint(generator)}, {generated_constraint(generator)}" for at in range(100)}
    required = {name: {"version": text} for name, text in texts.items()}
    box.write({"main.tf.json": json.dumps({"terraform": {"required_providers": required}})})
    listed = box.run(binaries.real("1.9.8"), "providers").stdout
    for name, text in texts.items():
        assert f"/{name}] {normalized(parse_constraint(text))}\n" in listed, text


@pytest.mark.parametrize(
    ("constraint", "possible"),
    [("> 1.0.0, < 1.0.1", False), ("> 1.0.0, != 1.0.1, < 1.0.3", True), ("~> 1, >= 2", False), ("< 1", True)],
)
def test_constraints_conflict_only_if_no_version_at_all_meets_them(box, constraint, possible):
    box.write({"main.tf": needing(constraint)})
    assert [finding.rule.id for finding in refusals(box)] == ([] if possible else ["provider-constraints"])
