"""One Terragrunt file, in native or JSON syntax, as its blocks and its top-level arguments."""

from collections.abc import Iterator

from tfwrap.base.world import World
from tfwrap.language.blocks import Argument, Block, File
from tfwrap.language.bodies import file_body, is_written_in_place, member_spans, shifted
from tfwrap.language.folder import fill_in
from tfwrap.language.syntax import Names, Node, Object, RawBlock, Tuple

# Blocks that may be written as an object, with their label counts. In JSON, that is every block.
_AS_ARGUMENT = {"remote_state": 0, "generate": 1}
_IN_JSON = _AS_ARGUMENT | {"terraform": 0, "locals": 0, "dependencies": 0, "dependency": 1, "include": 1}


def read_terragrunt_file(world: World, path: str) -> tuple[File, dict[str, Argument]] | None:
    """Return the file and its top-level arguments, or None if it is missing or cannot be parsed."""
    source = world.read_if_possible(path)
    if source is None:
        return None
    file = File(path, source)
    body = file_body(file)
    if body is None:
        return None
    spans, blocks = body
    arguments = Block(file, ("locals", (), 0, len(source), spans, [])).arguments
    label_counts = _IN_JSON if file.is_json else _AS_ARGUMENT
    for type_, label_count in label_counts.items():
        if type_ in arguments:
            blocks += _as_blocks(file, type_, (), label_count, arguments[type_].expression)
    file.blocks = [Block(file, block) for block in blocks]
    return file, arguments


def _as_blocks(file: File, type_: str, labels: Names, label_count: int, node: Node) -> Iterator[RawBlock]:
    """Yield the blocks that an object or an array of them stands for. Each label is one more level."""
    if isinstance(node, Tuple):
        for item in node.parts:
            yield from _as_blocks(file, type_, labels, label_count, item)
    if not isinstance(node, Object) or not is_written_in_place(node, file):
        return
    members = node.named_members()
    is_bare_include = type_ == "include" and not isinstance(members.get("path", node), Object)
    if len(labels) == label_count or is_bare_include:
        yield type_, labels, node.at, node.end, member_spans(node, file.source), []
        return
    for label, member in members.items():
        yield from _as_blocks(file, type_, (*labels, label), label_count, member)


def generated_file(generate: Block) -> tuple[File, int] | None:
    """Return the file in the heredoc of a `generate` block, and where it starts. None if it is not plain HCL."""
    contents = generate.arguments.get("contents")
    if contents is None or not contents.text.startswith(b"<<"):
        return None
    first_line, _, rest = contents.text.partition(b"\n")
    text, _, _ = rest.rstrip().rpartition(b"\n")
    generated = File("generated.tf", text + b"\n")
    return None if fill_in([generated], {}) else (generated, contents.value_start + len(first_line) + 1)


def generated_backend(generate: Block) -> Block | None:
    """The `backend` block in the heredoc of a `generate` block."""
    generated = generated_file(generate) if b"backend" in (generate.text_of("contents") or b"") else None
    if generated is None:
        return None
    file, offset = generated
    for settings in file.blocks:
        for block in settings.children("backend"):
            return Block(generate.file, shifted(block, offset), generate)
    return None
