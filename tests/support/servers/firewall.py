"""A firewall in front of the other servers. It looks for the server's name in a connection's first packet only."""

from tests.support.servers.proxy import Site

SEGMENT = 1460  # the bytes of TCP data in one Ethernet packet


class Firewall(Site):
    def drops_hello(self, size):
        return size > SEGMENT
