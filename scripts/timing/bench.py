"""Running and timing whole processes, with a wheel of this checkout installed in a scratch folder."""

import os
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tests.support import binaries
from tests.support.files import write_files
from tests.support.installing import install_checkout

RELEASE = "1.15.5"
_SAMPLE_SECONDS = 0.002
_BLOCK_BYTES = 512


class Job(NamedTuple):
    command: list
    cwd: Path
    env: dict
    before: Callable | None  # runs first, and is not timed
    statuses: tuple
    stdin: Path | None


class Cost(NamedTuple):
    """What a process and its descendants used together."""

    wall: float  # ms
    cpu: float  # ms
    memory: float  # MB resident, at the peak
    written: float  # MB, to a disk


class Bench:
    def __init__(self, scratch, runs, *, by_cpu=False):
        self.by_cpu = by_cpu
        self.scratch = scratch
        self.runs = runs
        self.bin = install_checkout(scratch / "venv", binaries.CHECKOUT)
        self.home = scratch / "home" / ".tfwrap"
        self.env = binaries.environment(scratch / "home", tuning={}) | {"TFWRAP_OFFLINE": "1", "LANG": "C.UTF-8"}
        self.env["PATH"] = f"{self.home}/bin:{self.bin}:{os.defpath}"
        self.noop = shutil.which("true", path=os.defpath)
        self.once(self.job("tfwrap", "setup"))
        for release in (RELEASE, "1.9.8"):
            self.once(self.job("tfwrap", "add", self.noop, "--version", release))
        self.bare_python = self.job(self.bin / "python", "-IS", "-c", "pass")

    def with_real_binaries(self, *releases):
        """The variables under which tfwrap has a home of its own, with these real binaries in it."""
        env = {"TFWRAP_HOME": str(self.scratch / "real-home")}
        for release in releases:
            self.once(self.job("tfwrap", "add", binaries.real(release), env=env))
        return env

    def job(self, program, *args, cwd=None, env=None, before=None, statuses=(0,), stdin=None):
        env = self.env | (env or {})
        path = shutil.which(str(program), path=env["PATH"]) or program
        return Job([path, *args], cwd or self.scratch, env, before, statuses, stdin)

    def once(self, job, sample_seconds=None):
        """Run a job once, and return its Cost. Memory is sampled only if an interval is given."""
        if job.before:
            job.before()
        log = self.scratch / "output"
        samples = [0]
        with open(log, "wb") as output, open(job.stdin or os.devnull, "rb") as source:
            started = time.perf_counter()
            process = subprocess.Popen(
                job.command, cwd=job.cwd, env=job.env, stdin=source, stdout=output, stderr=output
            )
            if sample_seconds:
                threading.Thread(target=_sample, args=(process, samples, sample_seconds), daemon=True).start()
            _, status, usage = os.wait4(process.pid, 0)
            elapsed = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in job.statuses:
            sys.exit(f"{job.command} ended with {process.returncode}:\n{log.read_text()[-2000:]}")
        cpu = usage.ru_utime + usage.ru_stime
        return Cost(elapsed * 1000, cpu * 1000, max(samples) / 1e6, usage.ru_oublock * _BLOCK_BYTES / 1e6)

    def costs(self, *jobs, rounds, sample_seconds=None):
        """Return each job's median Cost. They take turns, so that drift in the machine's speed falls on all alike."""
        turns = [[self.once(job, sample_seconds) for job in jobs] for _ in range(rounds)]
        return [_median(runs) for runs in zip(*turns, strict=True)]

    def medians(self, *jobs, share=1.0, warm_ups=3):
        """Return each job's median time in milliseconds."""
        for job in jobs * warm_ups:
            time.sleep(0.03)
            self.once(job)
        costs = self.costs(*jobs, rounds=max(int(self.runs * share), 3))
        return [cost.cpu if self.by_cpu else cost.wall for cost in costs]

    def megabytes(self, job):
        return round(self.once(job, _SAMPLE_SECONDS).memory)

    def project(self, name, files=None, source=None):
        folder = self.scratch / name
        if source:
            shutil.copytree(source, folder, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        return write_files(folder, {".terraform-version": RELEASE} | (files or {}))

    def empty_cache(self):
        for home in (self.home, self.scratch / "real-home"):
            shutil.rmtree(home / "cache", ignore_errors=True)


def _median(costs):
    return Cost(*(statistics.median(figures) for figures in zip(*costs, strict=True)))


def _sample(process, samples, seconds):
    while process.returncode is None:
        samples.append(_resident_bytes(process.pid))
        time.sleep(seconds)


def _resident_bytes(pid):
    """Add up a process and its descendants. Linux lists a child under the thread that started it."""
    try:
        _size, pages, *_ = Path(f"/proc/{pid}/statm").read_text().split()
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return 0
    children = set()
    for thread in threads:
        with suppress(OSError):
            children.update(Path(f"/proc/{pid}/task/{thread}/children").read_text().split())
    return int(pages) * os.sysconf("SC_PAGE_SIZE") + sum(map(_resident_bytes, children))


def row(work, ours, peer="", theirs=None, *, memory="", measure="time"):
    against = ratio = ""
    if theirs:
        against = f"{peer}, {theirs:,.1f}"
        is_faster = ours < theirs and measure == "time"
        ratio = f"{theirs / ours:.1f}x faster" if is_faster else f"{ours / theirs:.2f}x its {measure}"
    if memory:
        work += f" ({memory} MB)"
    print(f"| {work} | {ours:,.1f} | {against} | {ratio} |", flush=True)
