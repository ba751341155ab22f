"""One module's repository, served by `git http-backend`, with the tag v2.0.0 and the branch release/2."""

import email
import os
import subprocess

from tests.rules.servers.proxy import Response, Site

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
# In place of ssh and its server: only the holder of deploy-key is let in.
SSH = """#!/bin/sh
case " $* " in
  *" -G "*) exit 0 ;;
  *" -i deploy-key "*) exec git upload-pack "$(dirname "$0")/network.git" ;;
esac
echo "git@example.com: Permission denied (publickey)." >&2
exit 255
"""


class Git(Site):
    hosts = ("github.com", "example.com")

    def __enter__(self):
        self._git_env = SETTLED | {"PATH": os.defpath, "HOME": str(self.folder), "GIT_CONFIG_NOSYSTEM": "1"}
        subprocess.run(["sh", "-ec", MAKE_REPOSITORY], cwd=self.folder, env=self._git_env, check=True)
        ssh = self.folder / "ssh"
        ssh.write_text(SSH)
        ssh.chmod(0o755)
        self.environment = {"PATH": f"{self.folder}{os.pathsep}{os.defpath}"}
        return self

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
