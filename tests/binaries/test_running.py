import os
import threading
import time

import pytest

from tfwrap.binaries.running import Programs, Stopped, unattended

# The grandchild holds the pipe open for as long as it lives.
WITH_A_GRANDCHILD = ["sh", "-c", "sleep 600 > pipe & wait"]


@pytest.fixture
def pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    return tmp_path / "pipe"


def test_a_timeout_ends_grandchildren_too(pipe):
    reader = threading.Thread(target=pipe.read_bytes, daemon=True)
    reader.start()
    assert Programs().run(WITH_A_GRANDCHILD, str(pipe.parent), os.environ, seconds=1).status is None
    reader.join(30)
    assert not reader.is_alive()


def test_stopping_ends_what_runs_and_starts_nothing_more(pipe):
    programs = Programs()

    def stop_once_it_runs():
        with open(pipe):
            programs.stop()

    threading.Thread(target=stop_once_it_runs, daemon=True).start()
    started = time.monotonic()
    with pytest.raises(Stopped):
        programs.run(WITH_A_GRANDCHILD, str(pipe.parent), os.environ, seconds=120)
    assert time.monotonic() - started < 120
    with pytest.raises(Stopped):
        programs.run(["touch", "started"], str(pipe.parent), os.environ, seconds=10)
    assert not (pipe.parent / "started").exists()


def test_the_flags_and_logs_of_the_users_own_command_are_not_passed_on():
    given = dict.fromkeys(["TF_CLI_ARGS_plan", "TF_LOG_PATH", "TF_TEMP_LOG_PATH", "COMP_LINE", "TF_WORKSPACE"], "x")
    assert unattended(given).keys() & given.keys() == {"TF_WORKSPACE"}
    assert not unattended(given, also_without=("TF_WORKSPACE",)).keys() & given.keys()
