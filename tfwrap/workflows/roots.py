"""The root modules under a directory, and spreading work on them over the cores."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.base.tools import OPENTOFU, TERRAFORM, Tool
from tfwrap.base.world import World
from tfwrap.facts.lock import find_lock
from tfwrap.facts.pins import pins
from tfwrap.language.folder import loaded_names
from tfwrap.language.tree import local_source
from tfwrap.workflows.session import Root, Session

Item = TypeVar("Item")
Result = TypeVar("Result")
_WORTH_A_PROCESS = 8  # items
_worker: list[Session] = []


def tool_for(world: World, directory: str) -> Tool:
    """OpenTofu where the project has files, a pin or a lock for it alone."""

    def asks_for(tool: Tool) -> bool:
        try:
            own = (pin for pin in pins(world, tool, directory) if not pin.source.startswith("TFWRAP_"))
            return any(not pin.path.endswith(".hcl") for pin in own) or find_lock(world, tool, directory) is not None
        except TfwrapError:
            return True

    if world.names(directory, (".tofu", ".tofu.json")):
        return OPENTOFU
    return OPENTOFU if asks_for(OPENTOFU) and not asks_for(TERRAFORM) else TERRAFORM


def find_roots(session: Session, tops: Sequence[str], tool: Tool | None, *, recursive: bool) -> list[Root]:
    """A root is a directory of configuration that has a backend, or that no other one here calls."""
    world = session.world
    folders: list[str] = []
    for top in tops:
        if (real := world.real_folder(world.absolute(top))) is None:
            raise UsageError(f"{top} is not a directory")
        folders += _configured(real, (tool or OPENTOFU).suffixes) if recursive else [real]
    found = [Root(tool or tool_for(world, folder), folder) for folder in dict.fromkeys(folders)]
    if not recursive:
        return found
    surveys = spread(session, _survey, found)
    called = {path for calls, _ in surveys for path in calls}
    roots = [root for root, (_, stores) in zip(found, surveys, strict=True) if stores or root[1] not in called]
    # Modules that only call each other would otherwise go unchecked.
    calls_of = {root[1]: calls for root, (calls, _) in zip(found, surveys, strict=True)}
    reached = _reachable([path for _, path in roots], calls_of)
    return sorted(roots + [root for root in found if root[1] not in reached], key=lambda root: root[1])


def _reachable(starts: list[str], calls: dict[str, list[str]]) -> set[str]:
    seen = set(starts)
    for path in starts:
        fresh = set(calls.get(path, ())) - seen
        seen |= fresh
        starts += fresh
    return seen


def _configured(top: str, suffixes: tuple[str, ...]) -> Iterator[str]:
    for folder, inner, names in os.walk(top):
        inner[:] = sorted(name for name in inner if not name.startswith(".") and name != "node_modules")
        if loaded_names([name for name in names if name.endswith(suffixes)]):
            yield folder


def _survey(session: Session, root: Root) -> tuple[list[str], bool]:
    folder = session.loader.folder(*root)
    sources = filter(None, map(local_source, folder.of("module")))
    return [os.path.realpath(os.path.join(folder.path, source)) for source in sources], folder.storage is not None


def spread(session: Session, work: Callable[[Session, Item], Result], items: Sequence[Item]) -> list[Result]:
    """Workers start with the outlines that the session has, and hand back the ones they made."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if (count := min(cores, len(items) // _WORTH_A_PROCESS)) > 1:
        from concurrent.futures import ProcessPoolExecutor

        world = session.world
        try:
            pool = ProcessPoolExecutor(count, initializer=_start, initargs=(world.environ, world.cwd, world.cached))
        except (OSError, NotImplementedError):  # as in a container with no /dev/shm
            return [work(session, item) for item in items]
        results = []
        with pool:
            for result, made in pool.map(partial(_run, work), items, chunksize=max(len(items) // (8 * count), 1)):
                results.append(result)
                world.cached.update(made)
        return results
    return [work(session, item) for item in items]


def _start(environ: Mapping[str, str], cwd: str, cached: dict[tuple[str, str], Any]) -> None:
    _worker[:] = [Session(World(environ, cwd))]
    _worker[0].world.cached = cached


def _run(work: Callable[[Session, Item], Result], item: Item) -> tuple[Result, dict[tuple[str, str], Any]]:
    cached = _worker[0].world.cached
    before = len(cached)
    return work(_worker[0], item), dict(list(cached.items())[before:])
