import random

import pytest

from tests.support import binaries, console


@pytest.mark.parametrize(("release", "syntax"), [("1.3.9", "tf"), ("1.15.5", "tf.json"), ("tofu 1.11.5", "tf")])
def test_known_values_are_the_real_binarys(tmp_path, release, syntax):
    rng = random.Random(release)
    texts = [console.expression(rng) for _ in range(500)]
    known, accepted, wrong = console.compare(tmp_path, binaries.real(release), texts, syntax)
    assert wrong == []
    assert accepted > 250
    assert known > 0.6 * accepted


def test_the_comparison_notices_a_wrong_value(tmp_path, monkeypatch):
    monkeypatch.setattr("tfwrap.language.unify._unified_scalars", lambda group, _: group)
    result = console.compare(tmp_path, binaries.real("1.15.5"), ['true ? [1] : ["a"]', "1"])
    assert result.wrong == ['true ? [1] : ["a"]\n  is [["1"]], and not [[1]]']
