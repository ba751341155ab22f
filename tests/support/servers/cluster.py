"""A real Kubernetes API server with etcd, for the kubernetes and helm providers. It has no nodes or controllers."""

import atexit
import json
import tempfile
import threading
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from tests.support.servers.programs import not_installed
from tests.support.servers.proxy import Site
from tests.support.servers.real import API_SERVER, ETCD, SECRET, api_server

_KINDS = {
    "api/v1": ("configmaps", "pods", "resourcequotas", "secrets", "serviceaccounts", "services"),
    "apis/apps/v1": ("daemonsets", "deployments", "statefulsets"),
    "apis/batch/v1": ("cronjobs", "jobs"),
}
_in_use = threading.Lock()  # each run starts by emptying the cluster, so runs take turns


@cache
def _server():
    stack = ExitStack()
    atexit.register(stack.close)
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    server = stack.enter_context(api_server(folder))
    namespace = json.dumps({"metadata": {"name": "other"}})
    server.ask("POST", "/api/v1/namespaces", {"Content-Type": "application/json"}, namespace)
    return server


def _empty(server):
    collections = ["apis/rbac.authorization.k8s.io/v1/clusterroles?labelSelector=example"]
    for group, kinds in _KINDS.items():
        for namespace in ("default", "other"):
            collections += [f"{group}/namespaces/{namespace}/{kind}?propagationPolicy=Background" for kind in kinds]
    for collection in collections:
        server.ask("DELETE", f"/{collection}", {})


class Cluster(Site):
    @staticmethod
    def missing():
        return not_installed({"etcd": ETCD, "kubernetes-server": API_SERVER})

    def __enter__(self):
        with ExitStack() as stack:
            stack.enter_context(_in_use)
            server = _server()
            _empty(server)
            self._write_settings(server)
            self._leave = stack.pop_all().close
        return self

    def __exit__(self, *_):
        self._leave()

    def _write_settings(self, server):
        address = f"https://127.0.0.1:{server.port}"
        settings = {
            "current-context": "example",
            "contexts": [{"name": "example", "context": {"cluster": "example", "user": "example"}}],
            "clusters": [{"name": "example", "cluster": {"server": address, "certificate-authority": str(server.ca)}}],
            "users": [{"name": "example", "user": {"token": SECRET}}],
        }
        (self.folder / "kubeconfig").write_text(json.dumps(settings))
        # A fixture prints an object with `curl -K $CLUSTER_CURL $CLUSTER/api/...`.
        (self.folder / "curl").write_text(f'-s\ncacert = "{server.ca}"\noauth2-bearer = "{SECRET}"\nnoproxy = "*"\n')
        self.environment = {
            "KUBE_CONFIG_PATH": str(self.folder / "kubeconfig"),
            "CLUSTER": address,
            "CLUSTER_CURL": str(self.folder / "curl"),
        }
