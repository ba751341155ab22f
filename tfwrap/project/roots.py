"""The root modules under a directory, and spreading work on them over the cores."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.base.text import series
from tfwrap.base.tools import BY_NAME, OPENTOFU, STACK_FILE, TERRAFORM, UNIT_FILES, Tool
from tfwrap.base.world import World, repository_top
from tfwrap.facts.lock import find_lock
from tfwrap.facts.pins import pins
from tfwrap.facts.terragrunt_stack import STACK_FOLDER, is_stack, template_folders
from tfwrap.facts.terragrunt_unit import find_unit
from tfwrap.language.folder import loaded_names
from tfwrap.language.tree import local_source
from tfwrap.objects.provider_lock import read_provider_lock
from tfwrap.project.session import Root, Session
from tfwrap.selection.other_tool import nearer_claim_of_other_tool

Item = TypeVar("Item")
Result = TypeVar("Result")
_EXAMPLE_FOLDERS = ("examples", "test", "tests")
LIBRARY_FOLDERS = ("modules", *_EXAMPLE_FOLDERS)  # what lies under these is not applied, unless it has a backend
_WORTH_A_PROCESS = 8  # items
_worker: list[Session] = []

RootSearch = Callable[[Sequence[str], Tool | None], list[Root]]  # for the roots under some folders


class _Survey(NamedTuple):
    """What a folder's own files say about which folders are roots."""

    calls: list[str]  # the local modules that it calls
    stands_alone: bool  # it has a backend, or is a Terragrunt unit
    claims: list[str]  # for a unit: its module, and the folders of the terragrunt.hcl files that it includes
    has_work: bool = True  # False for a terragrunt.hcl with nothing to run


def tool_for(world: World, directory: str) -> Tool:
    """Return the tool that Terragrunt is told to run, or else the one whose pin or lock is the nearer.

    With no pin, the host in the provider lock decides.
    A .tofu file means OpenTofu, unless each has a .tf twin and the project pins Terraform.
    """
    told = _tool_of_unit(world, directory)
    if told:
        return told
    own_files = world.names(directory, (".tofu", ".tofu.json"))
    if own_files:
        twins = {".tf".join(name.rsplit(".tofu", 1)) for name in own_files}
        serves_both = twins <= set(world.names(directory, TERRAFORM.suffixes))
        return TERRAFORM if serves_both and _is_pinned_to_terraform(world, directory) else OPENTOFU
    distances = {tool: _distance_of_claim(world, tool, directory) for tool in (TERRAFORM, OPENTOFU)}
    if min(distances.values()) >= len(world.project_folders(directory)):
        hosts = {source.host for source in read_provider_lock(world, directory).entries}
        if OPENTOFU.registry in hosts and TERRAFORM.registry not in hosts:
            return OPENTOFU
    return min(distances, key=distances.__getitem__)


def _is_pinned_to_terraform(world: World, directory: str) -> bool:
    try:
        return nearer_claim_of_other_tool(world, OPENTOFU, directory) is not None
    except TfwrapError:  # a damaged lock, which choosing the release reports
        return False


def _tool_of_unit(world: World, directory: str, seen: Sequence[str] = ()) -> Tool | None:
    unit = find_unit(world, directory)
    if unit is None and not is_stack(world, directory):
        return None
    program = world.env("TG_TF_PATH") or world.env("TERRAGRUNT_TFPATH")
    setting = unit and unit.setting("terraform_binary")
    if not program and setting and isinstance(setting.value, str):
        program = setting.value
    if not program and unit is None:  # a stack runs what its templates name
        templates = template_folders(world, [directory]) - {*seen, directory}
        told = {_tool_of_unit(world, each, (*seen, directory)) for each in templates} - {None}
        return told.pop() if len(told) == 1 else None
    return BY_NAME.get(os.path.basename(program).removesuffix(".exe"))


def _distance_of_claim(world: World, tool: Tool, directory: str) -> int:
    """How far up the tool's nearest pin or lock is. A variable is nearest of all, and having none is farthest."""
    folders = world.project_folders(directory)
    try:
        paths = []
        for pin in pins(world, tool, directory):
            if not pin.source.startswith("TFWRAP_"):
                paths.append(pin.path)
                break
        lock = find_lock(world, tool, directory)
    except TfwrapError:
        return 0
    if lock:
        paths.append(lock.path)
    if "" in paths:
        return -1
    for distance, folder in enumerate(folders):
        if any(path.startswith(os.path.join(folder, "")) for path in paths):
            return distance
    return len(folders) if paths else len(folders) + 1


def has_configuration(session: Session, root: Root) -> bool:
    if session.world.names(root.directory, root.tool.suffixes) or is_stack(session.world, root.directory):
        return True
    unit = session.unit(root)
    return unit is not None and unit.runs_something


def entered(world: World, tops: Sequence[str]) -> list[str]:
    """Return the real folders that the user has named."""
    folders = []
    for top in tops:
        folder = world.enter(top)
        if folder is None:
            raise UsageError(f"{top} is not a directory")
        folders.append(folder)
    return folders


def find_roots(
    session: Session, tops: Sequence[str], tool: Tool | None, *, recursive: bool, search: RootSearch | None = None
) -> list[Root]:
    """Return the folders themselves, or with `recursive`, the roots under them. Finding none there is an error."""
    world = session.world
    folders = entered(world, tops)
    if not recursive:
        return _with_tools(world, folders, tool)
    roots = search(folders, tool) if search else roots_under(session, folders, tool)
    if not roots:
        places = series([world.shown(folder) for folder in folders], "or")
        raise UsageError(f"there is no configuration in {places}: it has no root module and no Terragrunt unit")
    return roots


def roots_under(
    session: Session, tops: Sequence[str], tool: Tool | None, depth: int | None = None, more: Sequence[str] = ()
) -> list[Root]:
    """Return the roots whose files can be read. A stack that has been generated gives way to its units."""
    roots = _roots_among(session, [*_folders_under(tops, tool, depth), *more], tool)
    generated = {root.directory.partition(os.sep + STACK_FOLDER)[0] for root in roots if _is_generated(root)}
    return [root for root in roots if root.directory not in generated]


def roots_to_run(session: Session, tops: Sequence[str], tool: Tool | None, more: Sequence[str] = ()) -> list[Root]:
    """Return the roots as they are run: a stack stands for its units, and a template is no root."""
    roots = _roots_among(session, [*_folders_under(tops, tool, None), *more], tool, may_have_state=True)
    stacks = [root.directory for root in roots if is_stack(session.world, root.directory)]
    templates = template_folders(session.world, stacks)
    return [root for root in roots if root.directory not in templates and not _is_generated(root)]


def _is_generated(root: Root) -> bool:
    return STACK_FOLDER in root.directory.split(os.sep)


def _folders_under(tops: Sequence[str], tool: Tool | None, depth: int | None) -> list[str]:
    return [folder for top in tops for folder in _configured(top, (tool or OPENTOFU).suffixes, depth)]


def _roots_among(
    session: Session, folders: list[str], tool: Tool | None, *, may_have_state: bool = False
) -> list[Root]:
    """A root is a Terragrunt unit or stack, or a folder of configuration that has a backend or that none calls.

    With `may_have_state`, so is one that has a local state, or that only examples and tests call.
    """
    found = _with_tools(session.world, folders, tool)
    surveys = {}
    for root, survey in zip(found, spread(session, _survey, found), strict=True):
        surveys[root.directory] = survey
    chosen = _root_folders(surveys)
    if may_have_state:
        chosen |= _applied_though_called(session.world, surveys)
    roots = [root for root in found if root.directory in chosen]
    return sorted(roots, key=lambda root: root.directory)


def _with_tools(world: World, folders: list[str], tool: Tool | None) -> list[Root]:
    return [Root(tool or tool_for(world, folder), folder) for folder in dict.fromkeys(folders)]


def _root_folders(surveys: dict[str, _Survey]) -> set[str]:
    called: set[str] = set()
    claimed: set[str] = set()
    for survey in surveys.values():
        called.update(survey.calls)
        claimed.update(survey.claims)
    roots = set()
    for folder, survey in surveys.items():
        if survey.has_work and folder not in claimed and (survey.stands_alone or folder not in called):
            roots.add(folder)
    # Modules that only call each other would otherwise go unchecked.
    reached = _reachable(roots | claimed, surveys)
    for folder, survey in surveys.items():
        if survey.has_work and folder not in reached:
            roots.add(folder)
    return roots


def _applied_though_called(world: World, surveys: dict[str, _Survey]) -> set[str]:
    used = {claim for survey in surveys.values() for claim in survey.claims}
    for folder, survey in surveys.items():
        if survey.calls and (survey.stands_alone or not lies_under(world, folder, _EXAMPLE_FOLDERS)):
            used.update(survey.calls)
    roots = set()
    for folder in (folder for folder, survey in surveys.items() if survey.has_work):
        has_state = any(
            os.path.exists(os.path.join(folder, name)) for name in ("terraform.tfstate", "terraform.tfstate.d")
        )
        if has_state or (folder not in used and not lies_under(world, folder, LIBRARY_FOLDERS)):
            roots.add(folder)
    return roots


def lies_under(world: World, directory: str, names: Sequence[str]) -> bool:
    """True if a folder has one of these names, or lies under one that has, within its project."""
    top = repository_top(directory) or os.path.commonpath([world.cwd, os.path.dirname(os.path.dirname(directory))])
    return not set(names).isdisjoint(os.path.relpath(directory, top).split(os.sep))


def _reachable(starts: set[str], surveys: dict[str, _Survey]) -> set[str]:
    seen = set(starts)
    pending = list(starts)
    while pending:
        survey = surveys.get(pending.pop())
        if survey:
            fresh = set(survey.calls) - seen
            seen |= fresh
            pending += fresh
    return seen


def _configured(top: str, suffixes: tuple[str, ...], depth: int | None) -> Iterator[str]:
    for folder, inner, names in os.walk(top):
        inner[:] = sorted(filter(_is_searched, inner))
        if folder.count(os.sep) - top.count(os.sep) == depth:
            inner.clear()
        is_unit = any(name in names for name in (*UNIT_FILES, STACK_FILE))
        if is_unit or loaded_names([name for name in names if name.endswith(suffixes)]):
            yield folder


def _is_searched(name: str) -> bool:
    if name == STACK_FOLDER:
        return True
    return not name.startswith(".") and name != "node_modules"


def _survey(session: Session, root: Root) -> _Survey:
    folder = session.loader.folder(*root)
    calls = []
    for block in folder.of("module"):
        source = local_source(block)
        if source:
            calls.append(os.path.realpath(os.path.join(folder.path, source)))
    unit = session.unit(root)
    if unit is None:
        stands_alone = folder.storage is not None or is_stack(session.world, root.directory)
        return _Survey(calls, stands_alone, [], has_configuration(session, root))
    claims = []
    if unit.local_source and unit.local_source != root.directory:
        claims.append(unit.local_source)
    for path in unit.included_paths:
        if os.path.basename(path) in UNIT_FILES:
            claims.append(os.path.dirname(os.path.realpath(path)))
    return _Survey(calls, True, claims, has_configuration(session, root))


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def spread(session: Session, work: Callable[[Session, Item], Result], items: Sequence[Item]) -> list[Result]:
    """Do the work for each item, in several processes if there are many.

    Workers start with the outlines that the session has, and hand back the ones they made.
    """
    workers = min(core_count(), len(items) // _WORTH_A_PROCESS)
    # A process that has threads cannot fork safely, and a worker sees only the files that are on disk.
    if workers < 2 or threading.active_count() > 1 or type(session.world) is not World:
        return [work(session, item) for item in items]
    from concurrent.futures import ProcessPoolExecutor

    world = session.world
    known = (world.environ, world.cwd, world.cached, world.typed_paths, world.overlay)
    try:
        pool = ProcessPoolExecutor(workers, initializer=_start, initargs=known)
    except (OSError, NotImplementedError):  # as in a container with no /dev/shm
        return [work(session, item) for item in items]
    chunk = max(len(items) // (8 * workers), 1)
    results = []
    with pool:
        for result, made in pool.map(partial(_run, work), items, chunksize=chunk):
            results.append(result)
            world.cached.update(made)
    return results


def _start(
    environ: Mapping[str, str],
    cwd: str,
    cached: dict[tuple[str, str], Any],
    typed_paths: dict[str, str],
    overlay: Mapping[str, bytes],
) -> None:
    world = World(environ, cwd)
    world.typed_paths = typed_paths
    world.overlay = overlay
    world.cached = cached
    _worker[:] = [Session(world)]


def _run(work: Callable[[Session, Item], Result], item: Item) -> tuple[Result, dict[tuple[str, str], Any]]:
    (session,) = _worker
    before = len(session.world.cached)
    result = work(session, item)
    made = dict(list(session.world.cached.items())[before:])
    return result, made
