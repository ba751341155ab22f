"""The real programs that two of the imitations stand for. tests/rules/test_imitations.py compares them."""

import http.client
import json
import ssl
import subprocess
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import trustme

from tests.support import binaries
from tests.support.backends import free_port
from tests.support.servers.aws import ALLOWED_PREFIX, MOTO, NARROW_BUCKET, REGION, STRICT_BUCKET, Aws
from tests.support.servers.kubernetes import Kubernetes
from tests.support.servers.programs import end_to_end, exchange

ETCD = binaries.TOOLS / "etcd/bin/etcd"
API_SERVER = binaries.TOOLS / "kubernetes-server/bin/kube-apiserver"
MINIO = binaries.TOOLS / "minio-server/bin/minio"
SECRET = "example-secret"
START_SECONDS = 300

# Run by moto's Python, which has boto3. It makes the buckets, and prints credentials that are held to the policy.
PREPARE_MINIO = """
import boto3, json, sys
endpoint, secret, policy, *buckets = sys.argv[1:]
session = boto3.Session("example", secret, region_name="us-east-1")
for bucket in buckets:
    session.client("s3", endpoint_url=endpoint).create_bucket(Bucket=bucket)
role = {"RoleArn": "arn:aws:iam::123456789012:role/example", "RoleSessionName": "example", "Policy": policy}
print(json.dumps(session.client("sts", endpoint_url=endpoint).assume_role(**role)["Credentials"], default=str))
"""


@contextmanager
def _running(command, folder, env=None):
    with (folder / "programs.log").open("a") as log:
        process = subprocess.Popen(command, cwd=folder, env=env or {}, stdout=log, stderr=log)
    try:
        yield
    finally:
        process.kill()
        process.wait()


def _wait_for(ask, path, folder):
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        with suppress(ConnectionError):
            if ask("GET", path, {}).status == 200:
                return
        time.sleep(0.2)
    raise TimeoutError((folder / "programs.log").read_text()[-2000:])


class ApiServer(NamedTuple):
    port: int
    ca: Path
    ask: Callable


@contextmanager
def api_server(folder):
    """Runs kube-apiserver and etcd."""
    ports = set()
    while len(ports) < 3:  # nothing listens on one yet, so it may be given again
        ports.add(free_port())
    port, *etcd_ports = ports
    store, peers = (f"http://127.0.0.1:{each}" for each in etcd_ports)
    authority = trustme.CA()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    trust = ssl.create_default_context(cadata=authority.cert_pem.bytes().decode())
    (folder / "tokens.csv").write_text(f"{SECRET},example,1,system:masters\n")
    etcd = [ETCD, f"--listen-client-urls={store}", f"--advertise-client-urls={store}", f"--listen-peer-urls={peers}"]
    command = [
        API_SERVER,
        f"--etcd-servers={store}",
        f"--secure-port={port}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--tls-cert-file=server.pem",
        "--tls-private-key-file=server.pem",
        "--token-auth-file=tokens.csv",
        "--service-account-issuer=https://cluster.example.com",
        "--service-account-key-file=server.pem",
        "--service-account-signing-key-file=server.pem",
    ]

    def ask(method, target, headers, body=b""):
        connection = http.client.HTTPSConnection("127.0.0.1", port, context=trust, timeout=300)
        return exchange(connection, method, target, headers | {"Authorization": f"Bearer {SECRET}"}, body)

    with _running(etcd, folder), _running(command, folder):
        _wait_for(ask, "/api/v1/namespaces/default", folder)
        yield ApiServer(port, folder / "ca.pem", ask)


@contextmanager
def real_kubernetes(folder):
    """Gives a class to use in place of Kubernetes. It passes each request to kube-apiserver."""

    class RealKubernetes(Kubernetes):
        def __enter__(self):
            ask("DELETE", "/api/v1/namespaces/default/secrets", {})
            ask("DELETE", "/apis/coordination.k8s.io/v1/namespaces/default/leases", {})
            return self

        def answer(self, request):
            target = f"{request.path}?{request.query}"
            return ask(request.method, target, end_to_end(request.headers.items()), request.body)

    with api_server(folder) as (_, _, ask):
        yield RealKubernetes


def _statement(effect, actions, resource, **condition):
    statement = {"Effect": effect, "Action": actions, "Resource": f"arn:aws:s3:::{resource}"}
    if condition:
        statement["Condition"] = condition
    return statement


def _policy():
    """What aws.py says of its two buckets, as AWS would be told it."""
    statements = [
        _statement("Allow", ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"], "*"),
        _statement("Allow", ["s3:ListBucket"], STRICT_BUCKET),
        _statement("Deny", ["s3:PutObject"], f"{STRICT_BUCKET}/*", Null={"s3:x-amz-server-side-encryption": True}),
        _statement("Allow", ["s3:ListBucket"], NARROW_BUCKET, StringLike={"s3:prefix": f"{ALLOWED_PREFIX}*"}),
    ]
    return json.dumps({"Version": "2012-10-17", "Statement": statements})


def _prepare_minio(port, folder):
    """Gives the environment of a user who is held to the policy."""
    arguments = [f"http://127.0.0.1:{port}", SECRET, _policy(), STRICT_BUCKET, NARROW_BUCKET]
    command = [MOTO.path.with_name("python"), "-c", PREPARE_MINIO, *arguments]
    credentials = json.loads(subprocess.check_output(command, env=binaries.environment(folder)))
    return Aws.environment | {
        "AWS_ACCESS_KEY_ID": credentials["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": credentials["SecretAccessKey"],
        "AWS_SESSION_TOKEN": credentials["SessionToken"],
    }


@contextmanager
def real_policies(folder):
    """Gives a class to use in place of Aws. MinIO holds the two buckets that have a policy, and enforces it."""
    port = free_port()
    settings = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": "example",
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_KMS_SECRET_KEY": f"example:{'A' * 43}=",
        "MINIO_DOMAIN": f"s3.amazonaws.com,s3.{REGION}.amazonaws.com",
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
    }

    def ask(method, target, headers, body=b""):
        return exchange(http.client.HTTPConnection("127.0.0.1", port, timeout=300), method, target, headers, body)

    class AwsWithRealPolicies(Aws):
        def answer(self, request):
            bucket, _, _ = request.host.partition(".")
            if bucket not in (STRICT_BUCKET, NARROW_BUCKET):
                return super().answer(request)
            target = f"{request.path}?{request.query}"
            return ask(request.method, target, end_to_end(request.headers.items()), request.body)

    with _running([MINIO, "server", f"--address=127.0.0.1:{port}", "data"], folder, settings):
        _wait_for(ask, "/minio/health/cluster", folder)
        AwsWithRealPolicies.environment = _prepare_minio(port, folder)
        yield AwsWithRealPolicies
