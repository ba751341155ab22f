"""One module's repository, served by `git http-backend` and sshd, with the tag v2.0.0 and the branch release/2."""

import email
import os
import shlex
import shutil
import subprocess

from tests.support.servers.proxy import Response, Site
from tests.support.servers.ssh import OPENSSH, Ssh, SshServer

# With these, the commit always has the id that the fixtures name.
SETTLED = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "example"), ("EMAIL", "example@example.com"), ("DATE", "2020-01-01T00:00:00Z"))
}
MAKE_REPOSITORY = """
git init -q -b main network.git && cd network.git
echo 'output "name" { value = "network" }' > main.tf
git add main.tf && git commit -qm network && git tag v2.0.0 && git branch release/2
"""
# The real ssh, which reaches the real sshd whatever host it is given. `-i deploy-key` is found in this folder.
SSH = """#!/bin/sh
cd "$(dirname "$0")" && exec {ssh} -F ssh_config "$@"
"""
SSH_CONFIG = """
HostName 127.0.0.1
Port {port}
BatchMode yes
IdentityAgent none
IdentityFile none
UserKnownHostsFile known_hosts
GlobalKnownHostsFile none
StrictHostKeyChecking accept-new
"""


class Git(Site):
    hosts = ("github.com", "example.com")

    @staticmethod
    def missing():
        return Ssh.missing()

    def __enter__(self):
        self._git_env = SETTLED | {"PATH": os.defpath, "HOME": str(self.folder), "GIT_CONFIG_NOSYSTEM": "1"}
        subprocess.run(["sh", "-ec", MAKE_REPOSITORY], cwd=self.folder, env=self._git_env, check=True)
        upload_pack = shlex.join(["git", "upload-pack", str(self.folder / "network.git")])
        self._sshd = SshServer(self.folder, user="git", only_command=upload_pack)
        shutil.copy(self._sshd.user_key, self.folder / "deploy-key")
        (self.folder / "ssh_config").write_text(SSH_CONFIG.format(port=self._sshd.port))
        ssh = self.folder / "ssh"
        ssh.write_text(SSH.format(ssh=shlex.quote(str(OPENSSH / "ssh"))))
        ssh.chmod(0o755)
        self.environment = {"PATH": f"{self.folder}{os.pathsep}{os.defpath}"}
        return self

    def __exit__(self, *_):
        self._sshd.stop()

    def answer(self, request):
        cgi = {
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path.removeprefix("/example"),
            "QUERY_STRING": request.query,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=request.body, env=self._git_env | cgi, capture_output=True)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(email.message_from_bytes(head))
        status, _, _ = headers.pop("Status", "200").partition(" ")
        return Response(int(status), body, headers)
