"""PostgreSQL for the pg backend, and an older release to share it with."""

from tests.support import binaries
from tests.support.backends import PgBackend
from tests.support.servers.programs import not_installed
from tests.support.servers.proxy import Site

OLDER_TOFU = binaries.TOOLS / "opentofu-1.9.1/bin/tofu"


class Postgres(Site):
    @staticmethod
    def missing():
        return not_installed({"PostgreSQL": binaries.TOOLS / "postgresql/bin/initdb", "OpenTofu 1.9.1": OLDER_TOFU})

    def __enter__(self):
        self._database = PgBackend().__enter__()
        self.environment = {
            "PG_CONN_STR": f"postgres://test@127.0.0.1:{self._database.port}/postgres?sslmode=disable",
            "OLDER_TOFU": str(OLDER_TOFU),
        }
        return self

    def __exit__(self, *_):
        self._database.__exit__()
