"""One State type, whatever wrote the state and wherever it is kept."""

import json
import random
import subprocess

import pytest

from tests.support import binaries
from tests.support.backends import HttpBackend
from tfwrap.binaries.asking import pull_state
from tfwrap.facts.state import Obstacle, State, StateUnavailable

PROJECT = """
resource "null_resource" "a" { count = 2 }
resource "null_resource" "b" { triggers = { of = "${null_resource.a.0.id}" } }
"""


def run(release, folder, *args):
    binary = binaries.real(release)
    environ = binaries.environment(folder, binary)
    subprocess.run([binary, *args], cwd=folder, env=environ, check=True, capture_output=True)


def pull(release, folder, seconds=120):
    binary = binaries.real(release)
    environ = binaries.environment(folder, binary) | {"TF_CLI_ARGS": "-target=a.b"}
    return pull_state(str(binary), str(folder), environ, seconds)


def objects(state):
    return [(r.type, r.name, i.key) for r in state.resources for i in r.instances]


@pytest.mark.parametrize("release", ["0.11.14", "0.13.7", "1.15.5", "tofu 1.11.5"])
def test_a_pulled_state_reads_as_the_stored_one_does(tmp_path, release):
    with HttpBackend() as backend:
        (tmp_path / "main.tf").write_text(PROJECT + backend.block())
        run(release, tmp_path, "init")
        assert pull(release, tmp_path).resources == []
        run(release, tmp_path, "apply", "-auto-approve")
        backend.requests.clear()
        pulled = pull(release, tmp_path)
        assert (backend.writes, backend.locks) == (0, 0)
        stored = State(backend.states["state"])
    expected = [("null_resource", "a", 0), ("null_resource", "a", 1), ("null_resource", "b", None)]
    assert objects(pulled) == objects(stored) == expected
    assert pulled.resources[0].instances[0].attributes["id"]
    assert (str(stored.writer), pulled.writer) == (release.split()[-1], None)


def test_a_backend_that_does_not_answer_says_why(tmp_path):
    with HttpBackend() as backend:
        (tmp_path / "main.tf").write_text(backend.block())
        with pytest.raises(StateUnavailable, match="init"):
            pull("1.15.5", tmp_path)
        run("1.15.5", tmp_path, "init")
        backend.password = "secret"
        with pytest.raises(StateUnavailable, match="requires auth"):
            pull("1.15.5", tmp_path)
        backend.slow = True
        with pytest.raises(StateUnavailable) as slow:
            pull("1.15.5", tmp_path, seconds=0.5)
    assert slow.value.obstacle is Obstacle.SLOW


def damaged(value, chance):
    if chance.random() < 0.1:
        return chance.choice([None, 1, 1.5, "x", [], [1], {}, {"a": []}, True])
    if isinstance(value, dict):
        return {name: damaged(inner, chance) for name, inner in value.items()}
    if isinstance(value, list):
        return [damaged(inner, chance) for inner in value]
    return value


def test_a_damaged_state_is_read_or_refused():
    instance = {"index_key": 0, "attributes": {"id": "1"}, "dependencies": ["a.c"], "status": "tainted"}
    resource = {"module": 'module.m["x.y"]', "mode": "managed", "type": "a", "name": "b", "instances": [instance]}
    current = {"version": 4, "resources": [resource], "outputs": {}, "check_results": [{}]}
    legacy = {"version": 3, "modules": [{"path": ["root", "m"], "resources": {"a.b.0": {"primary": {}}}}]}
    chance = random.Random(1)
    outcomes = set()
    for document in [current, legacy] * 1000:
        state = State(json.dumps(damaged(document, chance)).encode())
        try:
            outcomes |= {resource.address[0].name for resource in state.resources}
            assert isinstance(state.check_results, list)
        except StateUnavailable as error:
            outcomes.add(error.obstacle)
    assert {"m", Obstacle.MALFORMED} <= outcomes
