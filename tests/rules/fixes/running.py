"""Fixing files in this process, and planning them on a real binary."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.support import binaries
from tests.support.files import world_in, write_files
from tests.support.rule_fixtures import SessionWith, catalogue
from tfwrap.base.tools import BY_NAME
from tfwrap.facts.version_spec import parse_spec
from tfwrap.project.session import Root, Session
from tfwrap.workflows.fix import plan_fixes


def tool_and_number(release):
    name, _, number = release.rpartition(" ")
    return BY_NAME[name or "terraform"], number


def fix(folder, files, release, **environ):
    """The outcome of fixing these files for a release, which the project also runs on. Nothing is written back."""
    write_files(folder, files)
    tool, number = tool_and_number(release)
    world = world_in(folder, {"TFWRAP_VERSION": number} | environ)
    session = Session(world) if environ else SessionWith(world, catalogue())
    session.with_overlay = _keeping_the_catalogue(session)
    return plan_fixes(session, [Root(tool, str(folder))], parse_spec(number))


def _keeping_the_catalogue(session):
    def with_overlay(overlay):
        edited = Session.with_overlay(session, overlay)
        edited.catalogue = session.catalogue
        return edited

    return with_overlay


def fixed_text(folder, text, release, name="main.tf", **environ):
    outcome = fix(folder, {name: text}, release, **environ)
    assert not outcome.roots[0].error
    return outcome.changes[0].after.decode(errors="surrogateescape") if outcome.changes else text


def binary_of(release):
    """From the test tools, else from the folder that TFWRAP_TEST_BINARIES names, else None."""
    tool, number = tool_and_number(release)
    for folder in (binaries.TOOLS, Path(os.environ.get("TFWRAP_TEST_BINARIES", os.devnull))):
        path = folder / f"{tool.name}-{number}" / "bin" / tool.command
        if path.exists():
            return path
    return None


class Project:
    def __init__(self, folder, environ):
        self.folder = folder
        self.environ = environ

    def run(self, binary, *args):
        env = binaries.environment(self.folder.parent / binary.parent.parent.name, binary) | self.environ
        return subprocess.run([binary, *args], cwd=self.folder, env=env, stdin=subprocess.DEVNULL, capture_output=True)

    def must_run(self, binary, *args):
        done = self.run(binary, *args)
        assert done.returncode == 0, f"{binary} {args}: {(done.stdout + done.stderr).decode()[-1500:]}"
        return done.stdout

    def start_afresh(self):
        shutil.rmtree(self.folder / ".terraform", ignore_errors=True)
        (self.folder / ".terraform.lock.hcl").unlink(missing_ok=True)

    def fails(self, binary, init_flags=(), command=("plan",)):
        self.start_afresh()
        return bool(self.run(binary, "init", *init_flags).returncode or self.run(binary, *command).returncode)

    def plan(self, binary, init_flags=()):
        """What it would do to each resource, and each output's value, where that is known."""
        self.start_afresh()
        self.must_run(binary, "init", *init_flags)
        self.must_run(binary, "plan", "-out=saved")
        shown = json.loads(self.must_run(binary, "show", "-json", "saved"))
        changes = {}
        for each in shown.get("resource_changes", []):
            if each["mode"] == "managed":
                changes[each["address"]] = each["change"]["actions"], each["change"]["after"]
        outputs = {name: each.get("value") for name, each in shown["planned_values"].get("outputs", {}).items()}
        return changes, outputs


def formatted(text):
    command = [binaries.real("1.15.5"), "fmt", "-"]
    done = subprocess.run(command, input=text.encode(), capture_output=True, env={"CHECKPOINT_DISABLE": "1"})
    assert done.returncode == 0, f"{done.stderr.decode()}\n{text}"
    return done.stdout.decode()
