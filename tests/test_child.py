"""What stands in for exec on Windows, run here on POSIX."""

import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tfwrap.base import stamps


def test_it_waits_through_ctrl_c_and_gives_the_childs_status(tmp_path):
    script = 'trap "echo once; exit 7" INT; echo ready; while :; do sleep 0.05; done'
    code = f"import os, tfwrap.base.child as c; exit(c.run_as_child('/bin/sh', ['-c', {script!r}], os.environ))"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, start_new_session=True) as process:
        assert process.stdout.readline() == b"ready\n"
        os.killpg(process.pid, signal.SIGINT)
        assert process.stdout.read() == b"once\n"
    assert process.returncode == 7


def test_on_windows_a_variable_keeps_the_case_of_its_name(monkeypatch):
    """There `os.environ` has every name in capitals, and `nt.environ` has them as they were given."""
    monkeypatch.setitem(sys.modules, "nt", SimpleNamespace(environ={"TF_VAR_region": "eu", "Path": "C:"}))
    monkeypatch.setattr(stamps, "sys", SimpleNamespace(platform="win32"))
    assert stamps.environment() == {"TF_VAR_region": "eu", "PATH": "C:"}


@pytest.mark.parametrize(("python", "kept"), [((3, 14), False), ((3, 15), True)])
def test_without_proc_utf8_mode_shows_the_c_locale_only_before_it_became_the_default(monkeypatch, python, kept):
    def no_proc(*_args, **_options):
        raise FileNotFoundError

    monkeypatch.setattr(stamps, "open", no_proc, raising=False)
    monkeypatch.setattr(stamps, "sys", SimpleNamespace(flags=SimpleNamespace(utf8_mode=1), version_info=python))
    assert (b"LC_CTYPE" in stamps._before_coercion({b"LC_CTYPE": b"UTF-8"})) == kept
