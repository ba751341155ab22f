"""Runs the same fixtures against an imitated server and the real program. Each test is skipped without that program.

micromamba create -p .tools/NAME -c conda-forge --override-channels NAME, for etcd, kubernetes-server and minio-server
"""

import re
from typing import NamedTuple

import pytest

from tests.support import binaries
from tests.support.rule_fixtures import RULES, can_run, catalogue, replay, steps_of
from tests.support.servers import SITES, real

BY_ID = {rule.id: rule for rule in catalogue().rules}
USE_KUBERNETES = [rule.id for rule in BY_ID.values() if "kubernetes" in rule.fixture.get("servers", ())]
USE_A_POLICY = ["s3-lockfile-not-encrypted", "s3-workspace-prefix-denied"]


class Outcome(NamedTuple):
    steps: list  # (exit status, whether it printed the symptom)
    answers: set  # (method, path, status)


def needs(*programs):
    return pytest.mark.skipif(not all(path.exists() for path in programs), reason="the real server is optional")


def one_release_on_each_side(rule):
    by_side = {}
    for (tool, version), binary in binaries.installed().items():
        if can_run(rule, tool, version):
            by_side[rule.affects(tool, version)] = (tool, version, binary)
    return by_side.values()


def outcome(rule, variant, release, name, site):
    answers = set()

    class Watched(site):
        def answer(self, request):
            response = super().answer(request)
            answers.add((request.method, request.path, response.status))
            return response

    tool, version, binary = release
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(SITES, name, Watched)
        steps = replay(rule, tool, RULES / rule.id / variant, steps_of(rule, variant), [version], binary)
    return Outcome([(step.status, bool(re.search(rule.symptom, step.output))) for step in steps], answers)


def assert_same_outcomes(rule, name, real_site):
    for release in one_release_on_each_side(rule):
        for variant in ("bad", "ok"):
            imitated = outcome(rule, variant, release, name, SITES[name])
            actual = outcome(rule, variant, release, name, real_site)
            assert imitated.answers == actual.answers
            assert imitated.steps == actual.steps


@pytest.fixture(scope="module")
def api_server(tmp_path_factory):
    with real.real_kubernetes(tmp_path_factory.mktemp("kubernetes")) as site:
        yield site


@needs(real.ETCD, real.API_SERVER)
@pytest.mark.parametrize("rule_id", USE_KUBERNETES)
def test_the_cluster_answers_as_kube_apiserver_does(rule_id, api_server):
    assert_same_outcomes(BY_ID[rule_id], "kubernetes", api_server)


@needs(real.MINIO)
@pytest.mark.parametrize("rule_id", USE_A_POLICY)
def test_a_bucket_refuses_what_minio_refuses_under_its_policy(rule_id, tmp_path):
    with real.real_policies(tmp_path) as site:
        assert_same_outcomes(BY_ID[rule_id], "aws", site)
