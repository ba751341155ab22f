"""Running the scripts of the GitHub workflows in examples/ci, each job in a checkout of its own."""

import shutil

import yaml

from tests.support import binaries

RECIPES = binaries.CHECKOUT / "examples" / "ci"


def workflow(name):
    return yaml.safe_load((RECIPES / f"{name}.yml").read_text())


def step_named(job, name):
    return next(step for step in job["steps"] if step.get("name", "").startswith(name))


def run_step(box, job, name, env=None, **options):
    """`env` stands for the step's expressions. What it sets for later steps is in the file `output`."""
    step = step_named(job, name)
    written = job.get("env", {}) | step.get("env", {})
    given = {key: value for key, value in written.items() if "${{" not in value}
    temp = box.root / "runner"
    temp.mkdir(exist_ok=True)
    (box.root / "output").write_text("")
    given |= {"RUNNER_TEMP": temp, "GITHUB_OUTPUT": box.root / "output", "GITHUB_STEP_SUMMARY": box.root / "summary"}
    return box.run("bash", "-ec", step["run"], env=given | (env or {}), **options)


def fresh_checkout(box, origin, ref):
    folder = box.root / "second-job"
    shutil.rmtree(folder, ignore_errors=True)
    box.run("git", "clone", "-q", origin, folder)
    box.run("git", "checkout", "-q", "--detach", f"origin/{ref}", cwd=folder)
    return folder


def logged_gh(box, answer=""):
    """A stand-in for `gh`. Returns the file that gets its arguments."""
    box.program(box.root / "programs/gh", f'#!/bin/sh\necho "$@" >> {box.root}/gh\nprintf %s "{answer}"\n'.encode())
    return box.root / "gh"
