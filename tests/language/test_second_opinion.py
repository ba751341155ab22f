import pytest

from tfwrap.language import second_opinion
from tfwrap.language.second_opinion import hcl2_parses, still_parses

BEFORE = b"locals {\n  a = 1\n}\n"
VALID_BUT_REFUSED = b"locals {\n  b = { size = /* GB */ 10 }\n}\n"


@pytest.mark.parametrize("value", [b"(1", b"1 2", b"var.\n  k", b'map("a", length\n("abc")) x'])
def test_an_edit_that_breaks_a_file_is_refused(value):
    assert not still_parses(BEFORE, BEFORE.replace(b"1", value))


def test_python_hcl2_can_refuse_an_edit_that_the_others_pass(monkeypatch):
    monkeypatch.setattr(second_opinion, "error_count", lambda _: 0)
    assert not still_parses(BEFORE, BEFORE.replace(b"1", b"1 2"))


def test_python_hcl2_has_no_say_about_a_file_that_it_could_not_parse_before():
    assert not hcl2_parses(VALID_BUT_REFUSED)
    assert still_parses(VALID_BUT_REFUSED, VALID_BUT_REFUSED.replace(b"10", b"20"))


@pytest.mark.parametrize("before", [b"\xef\xbb\xbf" + BEFORE.replace(b"\n", b"\r\n"), b'{"locals": {"a": 1}}'])
def test_a_sound_edit_passes_however_the_file_is_saved(before):
    assert still_parses(before, before.replace(b"1", b"2"))
