"""examples/ci/github-upgrade.yml, with its script really run."""

import yaml

from tests.test_pipelines import RECIPES, commit


def test_the_scheduled_job_opens_a_pull_request_only_when_something_moved(box):
    box.env["PATH"] += ":/usr/bin:/bin"
    box.mirror.add_stand_ins("1.9.7", "1.9.8")
    box.write({"main.tf": "", ".terraform-version": "1.9.7\n"})
    commit(box)
    box.run("sh", "-ec", "git init -q --bare ../origin; git remote add origin ../origin")
    box.program(box.root / "programs/gh", f'#!/bin/sh\necho "$@" >> {box.root}/gh\n'.encode())
    script = yaml.safe_load((RECIPES / "github-upgrade.yml").read_text())["jobs"]["upgrade"]["steps"][-1]["run"]
    box.run("bash", "-ec", script, env={"RUNNER_TEMP": box.root})
    assert "1.9.7 to 1.9.8" in (box.root / "body.md").read_text()
    box.run("bash", "-ec", script, env={"RUNNER_TEMP": box.root})
    assert (box.root / "gh").read_text().count("pr create") == 1
    assert box.run("git", "-C", "../origin", "show", "tfwrap/upgrade:.terraform-version").stdout == "1.9.8\n"
