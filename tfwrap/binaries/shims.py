"""The `terraform` and `tofu` files that go on PATH."""

import compileall
import os
import shlex
import shutil
import sys
import sysconfig

import tfwrap
from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import replace_file
from tfwrap.base.tools import TOOLS
from tfwrap.binaries.system import is_ours
from tfwrap.facts.managers import EXE
from tfwrap.language.second_opinion import hcl2_parses

_PACKAGE = os.path.dirname(os.path.abspath(tfwrap.__file__))
_LONGEST_SHEBANG = 127
# -I keeps the project's files and PYTHON* variables out of the interpreter. -S skips `site`, so the paths are here.
_SCRIPT = """\
#!{interpreter}
# Written by `tfwrap setup`.
import sys
sys.path += {paths!a}
try:
    from tfwrap.warm import main
except ImportError:
    sys.exit("tfwrap: error: tfwrap has moved since this shim was written; run `tfwrap setup` again")
main({command!r}, sys.argv[1:])
"""


def write_shims(folder: str, *, force: bool) -> list[str]:
    paths = {tool.command: os.path.join(folder, tool.command + EXE) for tool in TOOLS}
    for path in paths.values():
        if os.path.lexists(path) and not force and not is_ours(path):
            raise TfwrapError(f"{path} exists and is not a tfwrap shim; move it, choose another --dir, or add --force")
    for command, path in paths.items():
        if os.path.islink(path):
            os.unlink(path)  # or we would write over what it points to
        replace_file(path, _content(command), mode=0o755)
    return list(paths.values())


def _content(command: str) -> bytes:
    if os.name == "nt":
        # Programs start only an .exe by its bare name. The installer's launcher acts on the name it is given.
        launcher = shutil.which("tfwrap.exe", path=sysconfig.get_path("scripts")) or shutil.which("tfwrap.exe")
        if launcher is None:
            raise TfwrapError("cannot find tfwrap.exe, which the shims are copies of; put it on your Path")
        with open(launcher, "rb") as file:
            return file.read()
    return os.fsencode(_SCRIPT.format(interpreter=_interpreter(), paths=_import_paths(), command=command))


def _import_paths() -> list[str]:
    """tfwrap's own folder, and those that `site` added after the standard library."""
    searched = sys.path if sys.flags.safe_path else sys.path[1:]
    standard_library = searched.index(os.path.dirname(os.__file__))
    paths = [os.path.dirname(_PACKAGE)]
    for path in searched[standard_library + 1 :]:
        if os.path.isabs(path) and path not in paths and not path.endswith("lib-dynload"):
            paths.append(path)
    return paths


def _interpreter() -> str:
    for python in (sys.executable, os.path.realpath(sys.executable)):
        if len(python.split()) == 1 and len(os.fsencode(f"#!{python} -IS")) <= _LONGEST_SHEBANG:
            return f"{python} -IS"
    return f"/usr/bin/env -S {shlex.quote(os.path.realpath(sys.executable))} -IS"


def precompile() -> None:
    """Do now what the first call would otherwise do, and a read-only installation could never keep."""
    compileall.compile_dir(_PACKAGE, quiet=2)
    hcl2_parses(b"")  # python-hcl2 builds its grammar, which takes a second, and keeps it
