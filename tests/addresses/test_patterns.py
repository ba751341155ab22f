"""Patterns: what each selects on a real binary, and when one stops."""

import fnmatch
import json
import random
import shlex

import pytest

from tests.addresses.test_laws import generate, judge_in, selected
from tfwrap.addresses.expansion import compacted
from tfwrap.addresses.patterns import Glob, parse_pattern
from tfwrap.addresses.ruling import Role
from tfwrap.objects.address import Dialect, parse

FILES = {
    "main.tf": """
resource "terraform_data" "web_a" { count = 2 }
resource "terraform_data" "web_b" {}
resource "terraform_data" "role" {}
resource "terraform_data" "cert" { for_each = toset(["*.example.com", "www.example.com"]) }
module "pool" {
  source   = "./pool"
  for_each = toset(["eu-1", "eu-2", "us-1"])
}
module "one" { source = "./leaf" }
""",
    "pool/main.tf": 'resource "terraform_data" "db" {}\nmodule "deep" { source = "../leaf" }\n',
    "leaf/main.tf": 'resource "terraform_data" "role" {}\n',
}
OLD = {"old.tf": 'resource "terraform_data" "web_old" {}\n'}
POOLS = [f'module.pool["{key}"]' for key in ("eu-1", "eu-2", "us-1")]
DEEP = [f"{pool}.module.deep.terraform_data.role" for pool in POOLS]
DBS = [f"{pool}.terraform_data.db" for pool in POOLS]
WEB_A = ["terraform_data.web_a[0]", "terraform_data.web_a[1]"]
SELECTIONS = {
    "terraform_data.web_*": [*WEB_A, "terraform_data.web_b", "terraform_data.web_old"],
    "module.*.terraform_data.db": DBS,
    "module.**.terraform_data.role": [*DEEP, "module.one.terraform_data.role"],
    "**.*.role": [*DEEP, "module.one.terraform_data.role", "terraform_data.role"],
    "terraform_data.web_a[*]": WEB_A,
    "terraform_data.web_a.*": WEB_A,
    "module.pool[eu-*]": DBS[:2] + DEEP[:2],
    "module.pool.*.terraform_data.db": DBS,
    'module.pool["us-1"].*.*': DBS[2:],
    "terraform_data.web_b,module.pool[u*].**.*.role": ["terraform_data.web_b", DEEP[2]],
    'terraform_data.c*["*.example.com"]': ['terraform_data.cert["*.example.com"]'],
}


@pytest.fixture
def applied(local):
    local.apply(FILES | OLD)
    (local.box.project / "old.tf").unlink()
    return local


def test_each_form_selects_its_objects(applied):
    everything = applied.objects()
    for pattern, expected in SELECTIONS.items():
        assert applied.planned("-destroy", f"-target={pattern}") == set(expected), pattern
        assert sorted(applied.run("state", "list", pattern).stdout.splitlines()) == sorted(expected), pattern
    for pattern in ("terraform_data.web_*", "module.pool[eu-*]"):
        assert applied.planned("-destroy", f"-exclude={pattern}") == everything - set(SELECTIONS[pattern])
    assert applied.planned("-replace=module.*.*.db") == {*DBS, "terraform_data.web_old"}
    applied.run("state", "rm", "module.**.terraform_data.role")
    assert applied.objects() == everything - set(SELECTIONS["module.**.terraform_data.role"])


@pytest.mark.parametrize("release", ["0.13.7", "1.15.5", "tofu 1.11.5"])
def test_a_whole_module_stands_for_its_instances_in_state_commands(local, release):
    local.use(release)
    local.apply({name: text.replace("terraform_data", "null_resource") for name, text in FILES.items()})
    inside = {address for address in local.objects() if address.startswith("module.")}
    assert set(local.run("state", "list", "module.*").stdout.splitlines()) == inside
    local.run("state", "rm", "module.*")
    assert len(inside) == 7 and not inside & local.objects()


def test_opentofus_own_exclude_takes_patterns(local):
    local.use("tofu 1.11.5")
    local.box.write(FILES)
    local.run("init")
    assert local.planned("-exclude=module.*", "-exclude=*.*r*") == {*WEB_A, "terraform_data.web_b"}


def test_the_expansion_is_printed_and_targets_agrees(applied):
    for pattern in ("terraform_data.web_*", "module.**.terraform_data.role"):
        heading, *lines = applied.run("plan", f"-target={pattern}").stderr.splitlines()
        assert heading == f"tfwrap: {pattern} matches 4 addresses:"
        assert sorted(shlex.split(" ".join(lines))) == sorted(SELECTIONS[pattern])
        assert sorted(applied.box.tfwrap("targets", pattern).stdout.splitlines()) == sorted(SELECTIONS[pattern])


def test_no_match_stops_and_never_becomes_everything(applied):
    before = applied.objects()
    for flag in ("-target", "-replace", "-exclude"):
        assert "matches nothing" in applied.stopped("apply", "-auto-approve", f"{flag}=terraform_data.zz*").stderr
    applied.stopped("state", "rm", "terraform_data.web_b", "terraform_data.zz*")
    applied.stopped("plan", '-target=terraform_data.web_a["*"]')
    applied.box.tfwrap("targets", "terraform_data.zz*", status=1)
    for env in ({"TFWRAP_CHECKS": "warn"}, {"TFWRAP_CHECKS": "off"}, {"TFWRAP_IGNORE": "address"}, {}):
        for flag in ("-target=terraform_data.zz*", "-exclude=terraform_data.typo"):
            result = applied.run("destroy", "-auto-approve", "-json", flag, env=env, status=1)
            assert "tfwrap: error" in result.stderr
    assert applied.objects() == before


def test_patterns_and_exclude_are_not_checks(applied):
    env = {"TFWRAP_CHECKS": "off"}
    assert applied.planned("-destroy", "-target=terraform_data.web_a.*", env=env) == set(WEB_A)
    assert applied.planned("-destroy", "-exclude=*.*", "-exclude=module.one", env=env) == {*DBS, *DEEP}
    assert "tfwrap" not in applied.run("plan", "-target=one", env=env, status=1).stderr


def test_a_key_with_a_star_that_lost_its_quotes_is_not_taken_for_a_pattern(applied):
    result = applied.stopped("destroy", "-auto-approve", "-target=terraform_data.cert[*.example.com]")
    assert "more than one way" in result.stderr
    applied.run("state", "rm", 'terraform_data.cert["www.example.com"]')
    assert applied.run("state", "list", "terraform_data.cert[*.example.com]").stdout.count("\n") == 1


def test_a_pattern_stops_when_it_needs_what_is_unknown(local):
    unknown = 'resource "terraform_data" "seed" { input = ["a"] }\n'
    unknown += 'resource "terraform_data" "u" { for_each = toset(terraform_data.seed.input) }\n'
    unknown += 'module "m" {\n  source = "./leaf"\n  for_each = toset(terraform_data.seed.input)\n}\n'
    local.apply({"main.tf": unknown, "leaf/main.tf": FILES["leaf/main.tf"]})
    for pattern, owner in (("terraform_data.u[a*]", "terraform_data.u"), ("**.*.role", "module.m")):
        assert f"the keys of {owner} are not known" in local.stopped("plan", f"-target={pattern}").stderr
        assert "may match more" in local.box.tfwrap("targets", pattern, status=1).stderr
        assert len(local.planned("-destroy", f"-target={pattern}")) == 1  # for which the state is enough
    for pattern in ("terraform_data.u[*]", "module.*", "**.*.seed"):
        local.run("plan", f"-target={pattern}")
    local.box.write({"more.tf": 'module "far" {\n  source = "example.invalid/a/b/c"\n}\n'})
    assert "module.far is not installed" in local.stopped("plan", "-target=**.*.seed").stderr


@pytest.mark.parametrize("in_variable", [False, True])
def test_thousands_of_matches_fit_the_command_line(box, in_variable):
    box.have("1.15.5", real=False)

    def sent(pattern, keys, status=0):
        config = {"resource": {"terraform_data": {"x": {"for_each": dict.fromkeys(keys, 1)}}}}
        box.write({"main.tf.json": json.dumps(config), ".terraform-version": "1.15.5"})
        flag = f"-target=terraform_data.x[{pattern}]"
        env = {"TF_CLI_ARGS_plan": shlex.quote(flag) if in_variable else None}
        result = box.terraform("plan", *[flag] * (not in_variable), env=env, status=status)
        assert result.stderr.count("\n") < 60
        return result

    long = [f"eu-{number:0200}" for number in range(12_000)]  # more than 2 MiB
    assert sent("eu-*", long).stdout.splitlines()[2:] == ["-target=terraform_data.x"] * (not in_variable)
    assert sent("eu-*", [*long[:3000], "us"]).stdout.count("-target=") == 3000
    assert (
        "too long for a command line" in sent("eu-*", [*long * 1, *(key + "x" * 400 for key in long), "us"], 1).stderr
    )


def test_a_glob_matches_as_the_shell_does():
    rng = random.Random(1)
    for _ in range(5000):
        glob, text = ("".join(rng.choices(letters, k=rng.randint(0, 6))) for letters in ("ab*", "ab"))
        assert Glob(glob).matches(text) == fnmatch.fnmatchcase(text, glob), (glob, text)


def test_fuzzed_patterns_are_judged_and_select_only_what_exists(tmp_path):
    rng = random.Random(2)
    instances = generate(rng, tmp_path)
    judge = judge_in(tmp_path)
    pieces = [
        "module.",
        "module.",
        "null_resource.",
        "*",
        "*",
        "**",
        "*.",
        "**.",
        ".",
        "a",
        "b",
        "[*]",
        "[",
        "]",
        '"',
        ",",
    ]
    expanded = 0
    for _ in range(4000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 6)))
        assert not (parse(text, Dialect()) and parse_pattern(text)), text
        ruling = judge.judge(text, Role(several=True, instance=rng.random() < 0.3))
        if ruling.action == "expand":
            expanded += 1
            assert ruling.addresses and all(selected(address, instances) for address in ruling.addresses), text
    assert expanded > 20


@pytest.mark.parametrize("seed", range(10))
def test_compacting_keeps_the_selection(tmp_path, seed):
    rng = random.Random(seed)
    instances = generate(rng, tmp_path)
    root = judge_in(tmp_path).inventory.everything
    for share in (0.3, 0.7, 0.9, 1):
        chosen = [instance for instance in instances if rng.random() < share]
        fewer = compacted(chosen, root)
        assert {each for address in fewer for each in selected(address, instances)} == set(chosen)
    assert all(len(address) == 1 for address in fewer)
