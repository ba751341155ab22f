"""The default number of jobs follows the container's limits."""

import pytest

from tests.support.files import write_files
from tfwrap.assessment import jobs

GIB = 2**30


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 9),
        ({"cgroup/cpu.max": "max 100000", "cgroup/memory.max": "max"}, 9),
        ({"cgroup/cpu.max": "400000 100000"}, 3),
        ({"cgroup/cpu.max": "50000 100000"}, 1),
        ({"cgroup/pod/memory.max": str(4 * GIB), "cgroup/pod/job/memory.max": "max"}, 2),
        ({"cgroup/memory.max": str(GIB // 2)}, 1),
        ({"cgroup/cpu/cpu.cfs_quota_us": "200000", "cgroup/cpu/cpu.cfs_period_us": "100000"}, 2),
        ({"cgroup/cpu/cpu.cfs_quota_us": "-1", "cgroup/memory/memory.limit_in_bytes": str(5 * GIB)}, 3),
        ({"proc/meminfo": f"MemTotal: 1 kB\nMemAvailable: {6 * GIB // 1024} kB\n"}, 4),
    ],
)
def test_on_sixteen_cores(tmp_path, monkeypatch, files, expected):
    monkeypatch.setattr(jobs, "core_count", lambda: 16)
    write_files(tmp_path, {"proc/self/cgroup": "0::/pod/job\n"} | files)
    assert jobs.default_jobs(str(tmp_path / "cgroup"), str(tmp_path / "proc")) == expected
