"""OpenSSH's sshd, with keys and a user that exist for one run."""

import os
import socketserver
import subprocess
import threading

from tests.support import binaries
from tests.support.servers.programs import not_installed
from tests.support.servers.proxy import Site

OPENSSH = binaries.TOOLS / "openssh/bin"
BUBBLEWRAP = binaries.TOOLS / "bubblewrap/bin/bwrap"
USER_ID = "1000"
SETTINGS = """
HostKey "{folder}/host-key"
AuthorizedKeysFile "{folder}/user-key.pub"
AuthenticationMethods publickey
StrictModes no
PermitOpen 127.0.0.1:{port}
SetEnv "PATH={path}"
ForceCommand {command}
"""


def new_key(path):
    """Writes a private key, and gives the public one."""
    subprocess.run([OPENSSH / "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path], check=True)
    return path.with_suffix(".pub").read_text().strip()


class SshServer(socketserver.ThreadingTCPServer):
    """It starts one sshd for each connection, as inetd does. As a bastion, it leads only to itself."""

    daemon_threads = True

    def __init__(self, folder, user, only_command="none"):
        super().__init__(("127.0.0.1", 0), _Connection)
        _, self.port = self.server_address
        self.folder = folder
        self.home = folder / "home"
        self.home.mkdir()
        self.user_key = folder / "user-key"
        new_key(self.user_key)
        self.host_key = new_key(folder / "host-key")
        (folder / "passwd").write_text(f"{user}:*:{USER_ID}:{USER_ID}::{self.home}:/bin/sh\n")
        path = f"{OPENSSH}{os.pathsep}{os.defpath}"
        settings = SETTINGS.format(folder=folder, port=self.port, path=path, command=only_command)
        (folder / "sshd_config").write_text(settings)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def command(self):
        """sshd takes a user's home from /etc/passwd. It gets its own, so that no upload lands in a real home."""
        return [
            BUBBLEWRAP,
            *("--unshare-user", "--uid", USER_ID, "--gid", USER_ID, "--die-with-parent"),
            *("--ro-bind", "/", "/", "--dev", "/dev"),
            *("--ro-bind", self.folder, self.folder),  # the new /dev hides it, if it is in /dev/shm
            *("--bind", self.home, self.home),
            *("--ro-bind", self.folder / "passwd", "/etc/passwd"),
            *(OPENSSH / "sshd", "-i", "-e", "-f", self.folder / "sshd_config"),
        ]


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        with (self.server.folder / "sshd.log").open("a") as log:
            subprocess.run(self.server.command(), stdin=self.request, stdout=self.request, stderr=log, env={})


class Ssh(Site):
    """A machine with the user `admin`, for provisioners."""

    @staticmethod
    def missing():
        return not_installed({"OpenSSH": OPENSSH / "sshd", "bubblewrap": BUBBLEWRAP})

    def __enter__(self):
        self._sshd = SshServer(self.folder, user="admin")
        self.environment = {
            "SSH_HOME": str(self._sshd.home),
            "TF_VAR_port": str(self._sshd.port),
            "TF_VAR_private_key": self._sshd.user_key.read_text(),
            "TF_VAR_host_key": self._sshd.host_key,
            "TF_VAR_other_host_key": new_key(self.folder / "other-host-key"),
        }
        return self

    def __exit__(self, *_):
        self._sshd.stop()
