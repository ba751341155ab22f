"""What a rehearsal costs with the real AWS provider, on moto. moto's own CPU time is not counted."""

import shutil
from functools import cache, partial

from scripts.timing.bench import RELEASE, row
from tests.support import binaries
from tests.support.backends import HttpBackend
from tests.support.files import commit_all, write_files
from tests.support.servers.aws import MOTO, Aws
from tfwrap.assessment.jobs import default_jobs

OLD_RELEASE = "1.9.8"
_LOCK = ".terraform.lock.hcl"
_SAMPLE_SECONDS = 0.1  # a provider lives for seconds, and sampling takes CPU from what is timed
_PROVIDER = """\
terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

provider "aws" {
  s3_use_path_style       = true
  skip_metadata_api_check = true
}
"""
_FIVE_RESOURCES = """
resource "aws_s3_bucket" "NAME" {
  bucket = "example-NAME"
}

resource "aws_sns_topic" "NAME" {
  name         = "NAME"
  display_name = "LABEL"
}

resource "aws_cloudwatch_log_group" "NAME" {
  name              = "/example/NAME"
  retention_in_days = 30
}

resource "aws_iam_role" "NAME" {
  name        = "NAME"
  description = "LABEL"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
}

resource "aws_iam_policy" "NAME" {
  name = "NAME"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:ListBucket", Resource = aws_s3_bucket.NAME.arn }]
  })
}
"""


def _configuration(label):
    """Twenty resources. Another label leaves eight of them to update."""
    resources = "".join(_FIVE_RESOURCES.replace("NAME", name) for name in ("web", "api", "jobs", "mail"))
    return _PROVIDER + resources.replace("LABEL", label)


@cache
def _applied(bench, mirror):
    """Make the resources once. Return the environment that reaches them, their state and the provider lock."""
    settings = f'provider_installation {{\n  filesystem_mirror {{ path = "{mirror.resolve()}" }}\n}}\n'
    folder = write_files(bench.scratch / "aws-applied", {"main.tf": _configuration("applied"), "cli.tfrc": settings})
    env = bench.with_real_binaries(OLD_RELEASE, RELEASE) | Aws.environment
    env |= {"TF_CLI_CONFIG_FILE": str(folder / "cli.tfrc"), "AWS_ENDPOINT_URL": MOTO.url}
    for words in (["init"], ["apply", "-auto-approve"]):
        bench.once(bench.job(binaries.real(OLD_RELEASE), *words, cwd=folder, env=env))
    return env, (folder / "terraform.tfstate").read_bytes(), (folder / _LOCK).read_text()


def _uninitialise(folders):
    for folder in folders:
        shutil.rmtree(folder / ".terraform", ignore_errors=True)


def _compare(bench, args, title, *, roots=1, label="applied", rounds):
    if not args.aws_provider:
        return
    env, state, lock = _applied(bench, args.aws_provider)
    names = [f"root-{number}" for number in range(roots)]
    with HttpBackend() as backend:
        files = {".gitignore": ".terraform/\n", ".terraform-version": OLD_RELEASE}
        for name in names:
            backend.states[name] = state
            files |= {f"{name}/main.tf": _configuration(label) + backend.block(name), f"{name}/{_LOCK}": lock}
        top = commit_all(write_files(bench.scratch / f"aws-{roots}-{label}", files), "base")
        job = partial(bench.job, cwd=top, env=env)

        def pin(release):
            return partial(write_files, top, {".terraform-version": release})

        status = 0 if label == "applied" else 2
        binary = f"{binaries.real(OLD_RELEASE)} -chdir=$root"
        plans = f"for root; do {binary} init && {binary} plan -detailed-exitcode; [ $? = {status} ] || exit; done"
        bare = job("sh", "-c", plans, "sh", *names, before=partial(_uninitialise, [top / name for name in names]))
        upgrade = ["upgrade", "--recursive", "--dry-run", "--require-plan", "--to", RELEASE]
        commands = {
            "upgrade": job("tfwrap", *upgrade, before=pin(OLD_RELEASE)),
            "rehearse": job("tfwrap", "rehearse", before=pin(RELEASE)),
        }
        chosen = {name: each for name, each in commands.items() if args.aws_command in (None, name)}
        theirs, *costs = bench.costs(bare, *chosen.values(), rounds=rounds, sample_seconds=_SAMPLE_SECONDS)
    jobs = min(default_jobs(), roots)
    peer = "`init` and `plan`" if roots == 1 else "each `init` and `plan` in turn"
    for name, ours in zip(chosen, costs, strict=True):
        row(f"Real `{name}`, AWS, {title}", ours.wall, peer, theirs.wall)
        row(f"Its CPU time ({ours.written:,.0f} MB written)", ours.cpu, peer, theirs.cpu, measure="CPU")
        row(f"Its peak MB for each job, of {jobs}", ours.memory / jobs, "one `plan`", theirs.memory, measure="memory")


def aws(bench, args):
    _compare(bench, args, "20 resources, no pending change", rounds=max(args.runs // 7, 1))


def aws_pending(bench, args):
    _compare(bench, args, "20 resources, 8 to update", label="edited", rounds=max(args.runs // 21, 1))


def aws_roots(bench, args):
    _compare(bench, args, f"{args.roots} roots, no pending change", roots=args.roots, rounds=1)
