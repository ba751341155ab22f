"""Whether a file that tfwrap has edited still parses. Nothing here decides whether a command may run."""

from tfwrap.language.edits import Edit, apply_edits
from tfwrap.language.hcl import error_count
from tfwrap.language.hcl_outline import outline


def still_parses(before: bytes, after: bytes) -> bool:
    """False if the scanner, tree-sitter or python-hcl2 finds a fault that an edit brought.

    Each refuses some valid text, such as JSON, so none has a say about what it could not parse before.
    """
    old, new = outline(before), outline(after)
    if old.broken_at is not None:
        return True
    if new.broken_at is not None:
        return False
    errors = error_count(after)
    if errors and errors > error_count(before):
        return False
    # python-hcl2 is slow, so it is spared the blocks that the edit left alone.
    old_blocks = {before[start:end] for _, _, start, end, _, _ in old.blocks}
    unchanged = [Edit(start, end, b"") for _, _, start, end, _, _ in new.blocks if after[start:end] in old_blocks]
    return hcl2_parses(apply_edits(after, unchanged)) or not hcl2_parses(before)


def hcl2_parses(source: bytes) -> bool:
    import hcl2

    try:
        hcl2.parses_to_tree(source.decode("utf-8-sig", errors="replace").replace("\r\n", "\n"))
    except Exception:  # the library has no error type of its own
        return False
    return True
