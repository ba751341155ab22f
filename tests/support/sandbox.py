"""A user's machine: a home, a project, the installed commands, and a mirror."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from tests.support import binaries
from tests.support.files import write_files
from tests.support.mirror import PUBLIC_KEY, stand_in
from tests.support.rule_fixtures import RULES
from tfwrap.base.tools import BY_NAME
from tfwrap.base.world import World
from tfwrap.rules.catalogue import load_catalogue

TFWRAP = Path(sys.executable).with_name("tfwrap")


@cache
def parsed_rules():
    """The cache files that a checkout's first call writes. Parsing the rules is two thirds of that call."""
    with tempfile.TemporaryDirectory() as home:
        load_catalogue(World({"TFWRAP_HOME": home}, home))
        return {path.relative_to(home): path.read_bytes() for path in Path(home).glob("cache/rules/*")}


class Sandbox:
    def __init__(self, root, shims, mirror, outside):
        self.root = root
        self.mirror = mirror
        self.home = root / "home"
        self.store = self.home / ".tfwrap"
        self.project = root / "repo" / "project"
        self.project.mkdir(parents=True)
        # Only what the tests need is on PATH, so that a terraform on this machine is not.
        programs = root / "programs"
        programs.mkdir()
        for name in (
            "sh",
            "bash",
            "sleep",
            "touch",
            "cat",
            "mkdir",
            "env",
            "git",
            "true",
            "grep",
            "dirname",
            "getent",
            "sed",
            "basename",
            "uname",
        ):
            if found := shutil.which(name):
                (programs / name).symlink_to(found)
        (programs / "tfwrap").symlink_to(TFWRAP)
        write_files(root, {"key.asc": PUBLIC_KEY, "home/.keep": "", "tmp/.keep": ""})
        self.env = binaries.environment(self.home) | {
            "PATH": f"{shims}{os.pathsep}{programs}",
            "TMPDIR": str(root / "tmp"),
            "LANG": "C.UTF-8",
            "TFWRAP_MIRROR": mirror.url,
            "TFWRAP_SIGNING_KEY": str(root / "key.asc"),
            # Anything that is meant for another host ends at a server of ours, which refuses it.
            "HTTPS_PROXY": outside.url,
            "NO_PROXY": "127.0.0.1",
        }

    def write(self, files):
        return write_files(self.project, files)

    def copy(self, source, pin=None):
        """`source` is a path, or a fixture such as "provider-count/bad"."""
        shutil.copytree(RULES / source, self.project, dirs_exist_ok=True)
        if pin:
            self.write({".terraform-version": pin})

    def have(self, *releases, real=True):
        """Puts releases on the machine without a download, as tfenv would have. The rules are then cached too."""
        write_files(self.store, parsed_rules())
        for release in releases:
            name, _, version = release.rpartition(" ")
            tool = BY_NAME[name or "terraform"]
            path = self.home / f".{tool.manager.lower()}" / "versions" / version / tool.command
            if real:
                path.parent.mkdir(parents=True)
                path.symlink_to(binaries.real(release))
                self.env |= {k: v for k, v in binaries.environment(self.home, path).items() if k.startswith("TF_")}
            else:
                self.program(path, stand_in(version, tool.title))

    def program(self, path, content):
        write_files(path.parent, {path.name: content})
        path.chmod(0o755)
        return path

    def put_on_path(self, release):
        link = self.root / "programs" / binaries.real(release).name
        link.symlink_to(binaries.real(release))
        return link

    def environment(self, changes=None):
        return {name: str(value) for name, value in (self.env | (changes or {})).items() if value is not None}

    def start(self, *command, env=None, cwd=None, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.Popen(
            command, cwd=cwd or self.project, env=self.environment(env), errors="surrogateescape", **options
        )

    def run(self, *command, status=0, input="", **options):
        with self.start(*command, stdin=subprocess.PIPE, **options) as process:
            try:
                out, err = process.communicate(input, timeout=300)
            finally:
                process.kill()
        assert status is None or process.returncode == status, f"{command}: {process.returncode}\n{out}\n{err}"
        assert "Traceback" not in (err or ""), err
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def terraform(self, *args, **options):
        return self.run("terraform", *args, **options)

    def tfwrap(self, *args, **options):
        return self.run("tfwrap", *args, **options)

    def running(self, command="terraform", **options):
        """The release that the shim runs."""
        return self.run(command, "version", **options).stdout.split()[1].removeprefix("v")

    def which(self, *args, **options):
        return json.loads(self.tfwrap("which", "--json", *args, **options).stdout)

    def findings(self, *args, status=None, **options):
        return json.loads(self.tfwrap("check", "--format", "json", *args, status=status, **options).stdout)["findings"]

    def installed(self):
        return sorted(path.parts[-3] for path in self.store.glob("versions/*/*/*/receipt"))

    def warm_up(self, *command, **options):
        """Runs it until the warm path has a record of it."""
        for _ in range(3):
            time.sleep(0.03)  # a file that has only just changed is not trusted
            result = self.run(*command, **options)
        return result
