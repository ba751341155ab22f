"""Edits to the user's files. Each changes one value, and no other byte."""

import os
import re

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import TERRAFORM, Tool
from tfwrap.base.versions import Version
from tfwrap.facts.constraint_text import moved_constraint
from tfwrap.facts.pins import Pin, rewritten
from tfwrap.facts.terragrunt_unit import UnitSetting
from tfwrap.language.second_opinion import still_parses
from tfwrap.workflows.upgrading.pin_groups import Bound

_LINES_OF_A_VALUE = 3  # JSON may put a value on a line after its key
_REPOSITORIES = {"terraform": b"hashicorp/terraform", "opentofu": b"opentofu/opentofu"}


def with_bound_moved(content: bytes, bound: Bound, target: Version) -> bytes | None:
    """None if the constraint cannot be made to allow the release, or is not written out at its place."""
    moved = moved_constraint(bound.constraint.text, target)
    if moved is None:
        return None
    start, end = _span_of_lines(content, bound.line, _LINES_OF_A_VALUE)
    # In generated JSON one line holds everything, and `>` and `<` may be escaped.
    text = re.escape(bound.constraint.text).replace(">", r"(?:>|\\u003[eE])").replace("<", r"(?:<|\\u003[cC])")
    written = re.compile(rf'(?:{bound.name}|opentofu)"?\s*[=:]\s*"\s*({text})\s*"'.encode())
    match = written.search(content, start, end)
    if match is None:
        return None
    edited = content[: match.start(1)] + moved.encode() + content[match.end(1) :]
    return edited if still_parses(content, edited) else None


def _span_of_lines(content: bytes, first: int, count: int) -> tuple[int, int]:
    lines = content.split(b"\n")
    start = sum(len(line) + 1 for line in lines[: first - 1])
    return start, start + sum(len(line) + 1 for line in lines[first - 1 : first - 1 + count])


def with_program_switched(content: bytes, setting: UnitSetting, tool: Tool) -> bytes:
    """Terragrunt's `terraform_binary`. Only a plain command is changed, as a path names one binary."""
    start, _ = _span_of_lines(content, setting.line, 1)
    switched = re.sub(rb'"(?:terraform|tofu)"', f'"{tool.command}"'.encode(), setting.text, count=1)
    return content[:start] + content[start:].replace(setting.text, switched, 1)


def holds_one_value(pin: Pin, tool: Tool) -> bool:
    return os.path.basename(pin.path) in (tool.pin_file, ".tfswitchrc")


def with_tool_switched(content: bytes, pin: Pin, old: Tool, new: Tool, target: Version) -> bytes:
    """A pin in a file that names its tool: .tool-versions, mise's files and .tfswitch.toml."""
    content = rewritten(pin, target, content)
    if os.path.basename(pin.path) == ".tfswitch.toml":
        return _with_product(content, pin, new)
    lines = content.split(b"\n")
    name = re.compile(rf"(?:hashicorp/|opentofu/)?\b(?:{old.name}|{old.command})\b".encode(), re.I)
    for index in reversed(range(pin.line)):  # the value may be in a table or a list below the tool's name
        code, comment_mark, comment = lines[index].partition(b"#")
        match = name.search(code)
        if match:
            replacement = _REPOSITORIES[new.name] if b"/" in match.group() else new.name.encode()
            lines[index] = code[: match.start()] + replacement + code[match.end() :] + comment_mark + comment
            return b"\n".join(lines)
    raise TfwrapError(f"{pin.source}: cannot find the name of the tool there; change this pin by hand")


def _with_product(content: bytes, pin: Pin, tool: Tool) -> bytes:
    product = re.compile(rb"""^(\s*product\s*=\s*["'])\w*""", re.I | re.M)
    if product.search(content) or tool == TERRAFORM:
        return product.sub(rb"\g<1>" + tool.name.encode(), content, count=1)
    _, end = _span_of_lines(content, pin.line, 1)
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    before = content[:end] if content[:end].endswith(b"\n") else content[:end] + newline
    return before + f'product = "{tool.name}"'.encode() + newline + content[end:]


def without_pin(content: bytes, pin: Pin) -> bytes:
    """For a file that pins both tools, one on each line."""
    start, end = _span_of_lines(content, pin.line, 1)
    return content[:start] + content[end:]
