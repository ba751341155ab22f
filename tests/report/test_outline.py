"""Markdown that must fit in a pull request."""

import pytest

from tfwrap.report.outline import Item, Section, markdown_block, within_limit


@pytest.mark.parametrize(("blocks", "lines"), [(200, 40), (1, 10_000), (5_000, 1)])
def test_details_give_way_before_headings(blocks, lines):
    details = [Section("Details", [Item("a line of some forty characters, or so")] * lines)]
    text = within_limit([markdown_block(f"root{index} differs", details) for index in range(blocks)], "Totals\n")
    assert 50_000 < len(text) < 65_536
    assert all(f"### root{index} differs\n" in text for index in range(min(blocks, 200)))
    assert text.endswith("`--format json` has them all.\n\nTotals\n")
