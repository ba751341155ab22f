"""The loopback servers that a fixture may name in `servers`. docs/evidence.md says which are real programs."""

from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support import binaries
from tests.support.servers.aws import Aws
from tests.support.servers.azure import Azure, AzureStorage
from tests.support.servers.cloud import Cloud
from tests.support.servers.cluster import Cluster
from tests.support.servers.expired_key import ExpiredKey
from tests.support.servers.firewall import Firewall
from tests.support.servers.git import Git
from tests.support.servers.kubernetes import Kubernetes
from tests.support.servers.postgres import Postgres
from tests.support.servers.proxy import Proxy
from tests.support.servers.registry import Registry
from tests.support.servers.slow_mirror import SlowMirror
from tests.support.servers.ssh import Ssh
from tests.support.servers.state import State
from tests.support.servers.traces import Traces

SITES = {
    "aws": Aws,
    "azure": Azure,
    "azure-storage": AzureStorage,
    "cloud": Cloud,
    "cluster": Cluster,
    "expired-key": ExpiredKey,
    "firewall": Firewall,
    "git": Git,
    "kubernetes": Kubernetes,
    "postgres": Postgres,
    "registry": Registry,
    "slow-mirror": SlowMirror,
    "ssh": Ssh,
    "state": State,
    "traces": Traces,
}


@contextmanager
def serving(names, scratch):
    """Gives the environment in which a binary reaches these servers, and nothing else."""
    with ExitStack() as stack:
        sites, environment = [], {}
        for name in names:
            for program in SITES[name].missing():
                binaries.missing(program)
            folder = Path(scratch, f"{name}-server")
            folder.mkdir()
            site = stack.enter_context(SITES[name](folder))
            sites.append(site)
            environment |= site.environment
        proxy = stack.enter_context(Proxy(sites, scratch))
        yield environment | proxy.environment()
