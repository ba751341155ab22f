"""Running and timing whole processes, with a wheel of this checkout installed in a scratch folder."""

import os
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tests.support import binaries
from tests.support.files import write_files
from tests.support.installing import install_checkout

RELEASE = "1.15.5"
_SAMPLE_SECONDS = 0.002


class Job(NamedTuple):
    command: list
    cwd: Path
    env: dict
    before: Callable | None  # runs first, and is not timed
    statuses: tuple
    stdin: Path | None


class Bench:
    def __init__(self, scratch, runs):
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

    def once(self, job, watch=None):
        """Run a job once, and return its time in milliseconds."""
        if job.before:
            job.before()
        log = self.scratch / "output"
        with open(log, "wb") as output, open(job.stdin or os.devnull, "rb") as source:
            started = time.perf_counter()
            process = subprocess.Popen(
                job.command, cwd=job.cwd, env=job.env, stdin=source, stdout=output, stderr=output
            )
            if watch:
                watch(process)
            status = process.wait()
            elapsed = time.perf_counter() - started
        if status not in job.statuses:
            sys.exit(f"{job.command} ended with {status}:\n{log.read_text()[-2000:]}")
        return elapsed * 1000

    def medians(self, *jobs, share=1.0, warm_ups=3):
        """Return each job's median time. They take turns, so that drift in the machine's speed falls on all alike."""
        for job in jobs * warm_ups:
            time.sleep(0.03)
            self.once(job)
        rounds = []
        for _ in range(max(int(self.runs * share), 3)):
            rounds.append([self.once(job) for job in jobs])
        return [statistics.median(times) for times in zip(*rounds, strict=True)]

    def megabytes(self, job):
        """The peak of the resident memory of the process and its children together."""
        samples = [0]

        def sample(process):
            while process.returncode is None:
                samples.append(_resident_bytes(process.pid))
                time.sleep(_SAMPLE_SECONDS)

        self.once(job, lambda process: threading.Thread(target=sample, args=(process,), daemon=True).start())
        return round(max(samples) / 1e6)

    def project(self, name, files=None, source=None):
        folder = self.scratch / name
        if source:
            shutil.copytree(source, folder, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        return write_files(folder, {".terraform-version": RELEASE} | (files or {}))

    def empty_cache(self):
        for home in (self.home, self.scratch / "real-home"):
            shutil.rmtree(home / "cache", ignore_errors=True)


def _resident_bytes(pid):
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        _size, pages, *_ = Path(f"/proc/{pid}/statm").read_text().split()
    except OSError:
        return 0
    return int(pages) * os.sysconf("SC_PAGE_SIZE") + sum(map(_resident_bytes, children))


def row(work, ours, peer="", theirs=None, *, memory=""):
    against = ratio = ""
    if theirs:
        against = f"{peer}, {theirs:,.1f}"
        ratio = f"{ours / theirs:.2f}x its time" if ours >= theirs else f"{theirs / ours:.1f}x faster"
    if memory:
        work += f" ({memory} MB)"
    print(f"| {work} | {ours:,.1f} | {against} | {ratio} |", flush=True)
