"""Reading the environment on systems other than this one."""

import sys
from types import SimpleNamespace

import pytest

from tfwrap.base import stamps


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
