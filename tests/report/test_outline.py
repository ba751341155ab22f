"""Markdown that must fit in a pull request."""

import pytest

from tfwrap.report.outline import (
    Chapter,
    Code,
    Item,
    Line,
    Link,
    Section,
    markdown,
    markdown_block,
    text_lines,
    within_limit,
)


@pytest.mark.parametrize(("blocks", "lines"), [(200, 40), (1, 10_000), (5_000, 1)])
def test_details_give_way_before_headings(blocks, lines):
    details = [Section("Details", [Item("a line of some forty characters, or so")] * lines)]
    text = within_limit(
        [markdown_block(Chapter(f"root{index} differs", details)) for index in range(blocks)], "Totals\n"
    )
    assert 50_000 < len(text) < 65_536
    assert all(f"### root{index} differs\n" in text for index in range(min(blocks, 200)))
    assert text.endswith("`--format json` has them all.\n\nTotals\n")


def test_an_address_is_code_in_markdown_whatever_it_holds_and_plain_on_a_terminal():
    item = Item(Line("in *a*, ", Line(Code('a.b["`<b>\n"]'), " needs `init`")))
    assert markdown(item.text) == 'in \\*a\\*, `` a.b["`<b>\\n"] `` needs `init`'
    assert list(text_lines([item], depth=0)) == ['in *a*, a.b["`<b>\\n"] needs `init`']


def test_an_item_may_have_a_named_link_and_a_block_that_its_text_cannot_end():
    links = [Link("notes [1]", "https://example.com/a b)"), Link("local", "file:///a")]
    item = Item("paste", links, block='a = "```"\n\nb = "\x1b"\n', language="toml")
    assert markdown_block(Chapter("h", [Section("S", [item])])).splitlines()[4:] == [
        "- paste ([notes \\[1\\]](https://example.com/a%20b%29))",
        "  ````toml",
        '  a = "```"',
        "",
        '  b = "\\x1b"',
        "  ````",
    ]
    assert list(text_lines([item._replace(links=links[:1])], depth=1)) == [
        "  paste",
        '    a = "```"',
        "",
        '    b = "\\x1b"',
    ]


def test_a_long_list_folds_at_any_depth():
    lines = markdown_block(
        Chapter("h", [Section("S", [Item("top", inner=[Item(str(n)) for n in range(11)])])])
    ).splitlines()
    assert lines[9:14] == ["  - 4", "", "  <details><summary>6 more</summary>", "", "  - 5"]
    assert lines[18:21] == ["  - 10", "", "  </details>"]


def test_a_cut_ends_the_folds_and_the_block_that_it_falls_in():
    items = [Item("line")] * 11 + [Item("paste", block="<details> in a block\n" * 10_000)]
    text = within_limit([markdown_block(Chapter("h", [Section("S", items)]))], "Totals\n")
    assert len(text) < 65_536
    assert "  <details> in a block\n  ```\n\n  </details>\n\n</details>\n\nSome details are left out" in text
