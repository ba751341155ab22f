import re
from collections import Counter

from tests.support.binaries import CHECKOUT


def test_each_public_class_name_has_one_meaning():
    texts = [path.read_text() for path in CHECKOUT.glob("tfwrap/**/*.py")]
    names = Counter(name for text in texts for name in re.findall(r"^class ([A-Z]\w*)", text, re.M))
    assert len(names) > 200
    assert [name for name, count in names.items() if count > 1] == []
