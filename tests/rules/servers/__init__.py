"""The loopback servers that a fixture may name in `servers`. docs/evidence.md says which are real programs."""

from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.rules.servers.aws import Aws
from tests.rules.servers.azure import Azure, AzureStorage
from tests.rules.servers.cloud import Cloud
from tests.rules.servers.expired_key import ExpiredKey
from tests.rules.servers.firewall import Firewall
from tests.rules.servers.git import Git
from tests.rules.servers.kubernetes import Kubernetes
from tests.rules.servers.postgres import Postgres
from tests.rules.servers.proxy import Proxy
from tests.rules.servers.registry import Registry
from tests.rules.servers.slow_mirror import SlowMirror
from tests.rules.servers.ssh import Ssh
from tests.rules.servers.state import State
from tests.rules.servers.traces import Traces

SITES = {
    "aws": Aws,
    "azure": Azure,
    "azure-storage": AzureStorage,
    "cloud": Cloud,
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
            folder = Path(scratch, f"{name}-server")
            folder.mkdir()
            site = stack.enter_context(SITES[name](folder))
            sites.append(site)
            environment |= site.environment
        proxy = stack.enter_context(Proxy(sites, scratch))
        yield environment | proxy.environment()
