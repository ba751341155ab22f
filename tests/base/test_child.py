"""What stands in for exec on Windows, run here on POSIX."""

import os
import signal
import subprocess
import sys


def test_it_waits_through_ctrl_c_and_gives_the_childs_status(tmp_path):
    script = 'trap "echo once; exit 7" INT; echo ready; while :; do sleep 0.05; done'
    code = f"import os, tfwrap.base.child as c; exit(c.run_as_child('/bin/sh', ['-c', {script!r}], os.environ))"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, start_new_session=True) as process:
        assert process.stdout.readline() == b"ready\n"
        os.killpg(process.pid, signal.SIGINT)
        assert process.stdout.read() == b"once\n"
    assert process.returncode == 7
