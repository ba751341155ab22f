"""The action, the hook and the recipes in examples/ci, with their commands really run."""

import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from tests import binaries
from tests.installing import offline_pip, published
from tests.rules.fixtures import write_files

RECIPES = binaries.CHECKOUT / "examples" / "ci"
ACTION = yaml.safe_load((binaries.CHECKOUT / "action.yml").read_text())


def commit(box):
    box.run("sh", "-ec", "git init -q; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm.")


@pytest.fixture
def box(box):
    box.env |= offline_pip() | {"PATH": f"{box.env['PATH']}:/usr/bin:/bin"}
    return box


def test_actionlint_accepts_the_action_and_the_workflows(box):
    files = {
        f".github/workflows/{path.name}": path.read_text().replace("OWNER/tfwrap@REF", "./")
        for path in RECIPES.glob("github-*")
    }
    # actionlint looks inside steps only in a workflow, so the action's are put in one.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    steps = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}},
    }
    box.write(
        files
        | {
            "action.yml": (binaries.CHECKOUT / "action.yml").read_text(),
            ".github/workflows/steps.yml": yaml.safe_dump(steps),
        }
    )
    commit(box)
    assert box.run(binaries.program("actionlint"), "-verbose").stderr.count("Found total 0 errors") == 3


def test_the_actions_steps_put_a_guarded_terraform_on_path(box):
    box.mirror.add_stand_ins("1.9.8")
    box.write({"my infra/main.tf": "", ".terraform-version": "1.9.8"})
    values = {
        "steps.python.outputs.python-path": sys.executable,
        "runner.temp": box.root,
        "inputs.directory": "my infra",
    }
    box.env |= {
        "GITHUB_ACTION_PATH": published(box.root),
        "GITHUB_ENV": box.root / "env",
        "GITHUB_PATH": box.root / "path",
    }
    box.env["PATH"] = "/usr/bin:/bin"
    for step in (step for step in ACTION["runs"]["steps"] if "run" in step):
        env = {
            name: re.sub(r"\$\{\{ (.*?) }}", lambda m: str(values[m[1]]), text) for name, text in step["env"].items()
        }
        box.run("bash", "-eo", "pipefail", "-c", step["run"], env=env)
        box.env |= dict(line.split("=", 1) for line in (box.root / "env").read_text().splitlines())
        box.env["PATH"] = f"{(box.root / 'path').read_text().strip()}:/usr/bin:/bin"
    (cached,) = [step["with"]["path"] for step in ACTION["runs"]["steps"] if "cache" in step.get("uses", "")]
    assert Path(cached.replace("${{ runner.temp }}", str(box.root)), "terraform/1.9.8").is_dir()
    assert box.running() == "1.9.8"


def test_the_pre_commit_hook(box):
    source = published(box.root)
    revision = box.run("git", "rev-parse", "HEAD", cwd=source).stdout.strip()
    box.copy("sibling-provider/bad", pin="1.2.0")
    box.write(
        {
            ".pre-commit-config.yaml": yaml.safe_dump(
                {"repos": [{"repo": str(source), "rev": revision, "hooks": [{"id": "tfwrap"}]}]}
            )
        }
    )
    commit(box)
    run = [sys.executable, "-m", "pre_commit", "run", "--files", ".terraform-version"]
    box.env["VIRTUALENV_NO_PERIODIC_UPDATE"] = "1"
    assert "error[sibling-provider]" in box.run(*run, status=1).stdout
    box.write({".terraform-version": "1.2.1"})
    assert "Passed" in box.run(*run).stdout


def test_the_gitlab_and_atlantis_commands(box):
    box.have("1.9.8")
    shutil.copytree(
        binaries.CHECKOUT / "examples/gateway",
        write_files(box.project, {".terraform-version": "1.9.8"}),
        dirs_exist_ok=True,
    )
    gitlab = yaml.safe_load((RECIPES / "gitlab-ci.yml").read_text())["plan"]["script"]
    stages = yaml.safe_load((RECIPES / "atlantis-repos.yaml").read_text())["workflows"]["tfwrap"]
    for line in gitlab + [step["run"] for stage in stages.values() for step in stage["steps"]]:
        output = box.run("sh", "-c", line, env={"WORKSPACE": "staging", "PLANFILE": box.root / "plan file"}).stdout
    assert "4 added" in output
