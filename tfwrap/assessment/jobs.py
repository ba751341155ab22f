"""How many roots to rehearse at one time, from the cores and the memory that this container really has."""

import math
import os
from collections.abc import Iterator

from tfwrap.base.world import upwards
from tfwrap.project.roots import core_count

_MEMORY_OF_A_JOB = 3 * 2**29  # bytes: two plans at once, on a provider as large as aws
_CGROUPS = "/sys/fs/cgroup"


def default_jobs(cgroups: str = _CGROUPS, proc: str = "/proc") -> int:
    """A job runs two plans at once, so it has use for two cores. One more waits for the network meanwhile."""
    cores: float = core_count()
    memory = [int(line.split()[1]) * 1024 for line in _lines(proc, "meminfo") if line.startswith("MemAvailable:")]
    for folder in _own_cgroups(cgroups, proc):
        first_version = [*_lines(folder, "cpu/cpu.cfs_quota_us"), *_lines(folder, "cpu/cpu.cfs_period_us")]
        match " ".join(_lines(folder, "cpu.max") or first_version).split():
            case [quota, period] if quota.isdigit():
                cores = min(cores, int(quota) / int(period))
        limits = [*_lines(folder, "memory.max"), *_lines(folder, "memory/memory.limit_in_bytes")]
        memory += [int(limit) for limit in limits if limit.isdigit()]
    by_memory = [size // _MEMORY_OF_A_JOB for size in memory]
    return max(min([math.floor(cores / 2) + 1, *by_memory]), 1)


def _own_cgroups(cgroups: str, proc: str) -> Iterator[str]:
    """Yield this process's group and those above it, as each one's limit binds."""
    named = [line.removeprefix("0::") for line in _lines(proc, "self/cgroup") if line.startswith("0::/")]
    for group in upwards(next(iter(named), "/")):
        yield cgroups + group


def _lines(folder: str, name: str) -> list[str]:
    try:
        with open(os.path.join(folder, name), encoding="utf-8") as file:
            return file.read().splitlines()
    except OSError:
        return []
