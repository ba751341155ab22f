"""What the tests of upgrade and bisect share."""

import json
import os
import shutil

from tests.support import binaries
from tests.support.rule_fixtures import catalogue

PROJECTS = binaries.CHECKOUT / "tests" / "rehearsal" / "projects"


def upgrade(box, *args, **options):
    return json.loads(box.tfwrap("upgrade", "--format", "json", *args, **options).stdout)["upgrades"]


def upgrade_one(box, *args, **options):
    (result,) = upgrade(box, *args, **options)
    return result


def candidate(result, version):
    (found,) = [each for each in result["candidates"] if each["version"] == version]
    return found


def first_disagreement(result):
    """The rehearsal that the first disagreeing release failed."""
    rehearsals = candidate(result, result["first_disagreement"])["rehearsals"]
    return next(each for each in rehearsals if not each["agrees"])


def requiring(constraint):
    return f'terraform {{\n  required_version = "{constraint}"\n}}\n'


def use_project(box, name, pin=None):
    shutil.copytree(PROJECTS / name, box.project, dirs_exist_ok=True)
    if pin:
        box.write({".terraform-version": f"{pin}\n"})


def only_have(box, *releases):
    """Real binaries, and no server to offer others."""
    box.have(*releases)
    box.env["TFWRAP_OFFLINE"] = "true"


def declare_stateless(box):
    """For a test that applies nothing, and is not about the state."""
    (box.root / ".tfwrap.toml").write_text("[rehearsal]\nstateless = true\n")


def waive_every_rule(box):
    rules = catalogue()
    box.env["TFWRAP_IGNORE"] = ",".join(rule.id for rule in (*rules.rules, *rules.gates))


def wrap(box, version, real, script):
    """A release that runs some shell, and then a real binary."""
    text = f'#!/bin/sh\n{script}\nexec {binaries.real(real)} "$@"\n'
    box.program(box.home / ".tfenv" / "versions" / version / "terraform", text.encode())


def apply(box, release, *args, init=(), **options):
    binary = binaries.real(release)
    box.run(binary, "init", *init, **options)
    box.run(binary, "apply", "-auto-approve", *args, **options)


def snapshot(top):
    """Every name below a folder, with its content or the target of its link."""
    found = {}
    for folder, inner, files in os.walk(top):
        for name in (*inner, *files):
            path = os.path.join(folder, name)
            if os.path.islink(path):
                found[path] = os.readlink(path)
            elif os.path.isfile(path):
                with open(path, "rb") as file:
                    found[path] = file.read(), os.stat(path).st_mtime_ns
            else:
                found[path] = None
    return found


def leftovers(box):
    return list((box.root / "tmp").glob("tfwrap*"))


def git(box, script, **options):
    identity = {f"GIT_{who}_{what}": "t@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    return box.run("sh", "-ec", script, env=identity, **options).stdout


def git_module(box, files):
    """The source address of a module in a repository of its own."""
    folder = box.root / "remote-module"
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    git(box, "git init -q; git add -A; git commit -qm.", cwd=folder)
    return f"git::file://{folder}"
