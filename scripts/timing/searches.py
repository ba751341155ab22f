"""What a whole upgrade costs, in time and in runs of the binary, beside an earlier commit of tfwrap."""

import json
import shutil
import socket
import subprocess
import sys
from functools import cache

from scripts.timing.bench import row
from tests.support import binaries, like_roots
from tests.support.files import commit_all, write_files
from tests.support.installing import install_checkout
from tests.support.like_roots import VERSIONS, counting_binary, plans_and_runs
from tests.support.mirror import PLATFORM
from tests.support.registries import Registry, real_provider
from tests.support.servers.aws import MOTO, Aws

_IGNORED = {".gitignore": ".terraform/\n*.tfstate*\n"}
_BIG_ROOT = """\
terraform {{
  required_providers {{
    aws = {{ source = "hashicorp/aws", version = "~> {aws}" }}
  }}
  backend "s3" {{
    bucket                      = "state"
    key                         = "{name}"
    endpoint                    = "{moto}"
    sts_endpoint                = "{moto}"
    iam_endpoint                = "{moto}"
    force_path_style            = true
    skip_credentials_validation = true
  }}
}}

provider "aws" {{
  s3_use_path_style = true
  endpoints {{
    ec2       = "{moto}"
    iam       = "{moto}"
    s3        = "{moto}"
    sns       = "{moto}"
    sts       = "{moto}"
    s3control = "http://s3-control.invalid" # aws 6 puts the account before this name, so HTTP_PROXY leads it to moto
  }}
}}

module "vpc" {{
  source          = "git::file://{vpc_clone}?ref=v{vpc}"
  name            = "{name}"
  cidr            = "10.0.0.0/16"
  azs             = ["us-east-1a", "us-east-1b"]
  private_subnets = ["10.0.1.0/24", "10.0.2.0/24"]
  public_subnets  = ["10.0.101.0/24", "10.0.102.0/24"]
}}

module "assets" {{
  source     = "git::file://{bucket_clone}?ref=v{bucket}"
  bucket     = "example-{name}-assets"
  versioning = {{ enabled = true }}
}}

module "alerts" {{
  source = "../modules/alerts"
  name   = "{name}"
}}

resource "aws_eip" "bastion" {{
  vpc = true
}}
"""
_SHARED_MODULE = """\
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = ">= 4.0" }
  }
}
variable "name" {}
resource "aws_sns_topic" "this" { name = var.name }
"""


@cache
def _earlier_tfwrap(bench, commit):
    source = bench.scratch / "earlier"
    source.mkdir()
    archive = subprocess.run(["git", "archive", commit], cwd=binaries.CHECKOUT, check=True, capture_output=True)
    subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
    return install_checkout(bench.scratch / "earlier-venv", source) / "tfwrap"


def _counting(bench, *releases):
    """The variables under which tfwrap has only these releases, and each of their runs is counted."""
    home = bench.scratch / f"counting-{'-'.join(releases)}"
    for release in releases:
        counting_binary(home, release, bench.scratch / "runs")
    return {"HOME": str(home)}


def _compare(bench, args, title, words, *, count_more=lambda: "", **options):
    """Run one command with each tfwrap, once. What it reached goes to stderr, so that the two can be compared."""
    figures = []
    for program in ("tfwrap", _earlier_tfwrap(bench, args.against)):
        shutil.rmtree(f"{options['env']['HOME']}/.tfwrap", ignore_errors=True)
        count_more()
        cost = bench.once(bench.job(program, *words, "--format", "json", statuses=(0, 1), **options))
        said = (bench.scratch / "output").read_text()
        plans, runs = plans_and_runs(bench.scratch / "runs")
        counts = f"rehearsals: {said.count('tfwrap: rehearsed')}, plans: {plans}, runs: {runs}{count_more()}"
        figures.append((cost.cpu if bench.by_cpu else cost.wall, counts))
        print(f"{program}: {_reached(said)}", file=sys.stderr)
    (ours, our_counts), (theirs, their_counts) = figures
    row(f"{title} ({our_counts})", ours, f"{args.against} ({their_counts})", theirs)


def _reached(said):
    report, _ = json.JSONDecoder().raw_decode(said[said.index("{\n") :])
    moves = [*report.get("upgrades", ()), *report.get("dependencies", ())]
    reached = [f"{each.get('name', 'release')} {each['to']} in {' '.join(each['roots'])}" for each in moves]
    blamed = [each for root in report.get("roots", ()) for each in root["moves"] if each["blamed"]]
    return "; ".join(reached + [f"{each['name']} is blamed, {each['newest_agreeing']} agrees" for each in blamed])


def _apply(bench, release, folder, env):
    for words in (
        ["init"],
        ["apply", "-auto-approve"],
        ["apply", "-auto-approve"],
    ):  # the second settles what moto adds
        bench.once(bench.job(binaries.real(release), *words, cwd=folder, env=env))


def searches(bench, args):
    with Registry(bench.scratch / "like-registry") as registry:
        like_roots.publish(registry)
        env = _counting(bench, "1.9.8") | registry.environment()
        files = {f"{name}/main.tf": like_roots.root_file(VERSIONS[0]) for name in ("dev", "prod")}
        top = write_files(bench.scratch / "like-roots", files | _IGNORED | {".terraform-version": "1.9.8"})
        for name in ("dev", "prod"):
            _apply(bench, "1.9.8", top / name, env)
        commit_all(top, "base")
        upgrade = ["upgrade", "--providers", "--modules", "--recursive", "--dry-run"]
        _compare(bench, args, "Two like roots, each with two providers and two modules", upgrade, cwd=top, env=env)
        write_files(top, {"dev/main.tf": like_roots.root_file(VERSIONS[-1])})
        bench.once(bench.job(binaries.real("1.9.8"), "init", "-upgrade", cwd=top / "dev", env=env, statuses=(0, 1)))
        _compare(bench, args, "A pull request that moves all four in one of them", ["rehearse"], cwd=top, env=env)
    with Registry(bench.scratch / "long-registry") as registry:
        env = _counting(bench, "1.9.8") | registry.environment()
        files = {"main.tf": 'resource "null_resource" "a" {}\n', ".terraform-version": "1.9.8"}
        top = write_files(bench.scratch / "long-list/root", files)
        for minor in range(61):
            program = real_provider("null", "3.2.4") if minor <= 30 else "/bin/false"
            registry.add_provider("hashicorp/null", f"1.{minor}.0", program, [PLATFORM])
            if minor == 0:
                _apply(bench, "1.9.8", top, env)

        def lists():
            count = registry.count("/versions")
            registry.requests.clear()
            return f", list requests: {count}"

        words = ["upgrade", "--providers", "--dry-run"]
        _compare(bench, args, "A provider with 60 newer versions", words, count_more=lists, cwd=top, env=env)


def big_upgrade(bench, args):
    """Two roots with public modules and the real AWS provider, on moto."""
    if not (args.aws_provider and args.vpc and args.s3_bucket):
        return
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("big_upgrade runs AWS provider 6, so it needs a network that has only loopback; see its method")
    settings = f'provider_installation {{\n  filesystem_mirror {{ path = "{args.aws_provider.resolve()}" }}\n}}\n'
    write_files(bench.scratch, {"big.tfrc": settings})
    env = _counting(bench, "1.5.7", "1.9.8", "1.15.5") | Aws.environment | {"HTTP_PROXY": MOTO.url}
    env |= {"TF_CLI_CONFIG_FILE": str(bench.scratch / "big.tfrc"), "AWS_EC2_METADATA_DISABLED": "true"}
    MOTO.ask("PUT", "/state", {"Host": "s3.amazonaws.com"})

    def root(name, aws, vpc, bucket):
        clones = {"vpc_clone": args.vpc.resolve(), "bucket_clone": args.s3_bucket.resolve()}
        return {
            f"{name}/main.tf": _BIG_ROOT.format(name=name, aws=aws, vpc=vpc, bucket=bucket, moto=MOTO.url, **clones)
        }

    files = root("dev", "5.31.0", "5.1.2", "3.15.1") | root("prod", "4.67.0", "3.19.0", "3.8.2")
    files |= _IGNORED | {"modules/alerts/main.tf": _SHARED_MODULE, ".terraform-version": "1.5.7"}
    top = write_files(bench.scratch / "big", files)
    for name in ("dev", "prod"):
        _apply(bench, "1.5.7", top / name, env)
    commit_all(top, "base")
    _compare(bench, args, "The big upgrade", ["upgrade", "--all", "--bump", "-r", "--dry-run"], cwd=top, env=env)
    write_files(top, root("prod", "5.100.0", "5.21.0", "4.11.0"))
    bench.once(bench.job(binaries.real("1.5.7"), "init", "-upgrade", cwd=top / "prod", env=env))
    _compare(bench, args, "Its grouped pull request", ["rehearse"], cwd=top, env=env)
