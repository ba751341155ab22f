import base64
import socket
import ssl
import struct
import time
from email.utils import formatdate

import pytest
import trustme

from tests.support.mirror import Mirror

BASIC = "Basic " + base64.b64encode(b"user:p@ss/word").decode()


def authorisations(server):
    return {headers.get("Authorization") for _, headers in server.requests}


def truncates(request, content):
    request.reply(200, content[:20], Content_Length=len(content))


def stalls(request, content):
    truncates(request, content)
    time.sleep(3)


def resets(request, content):
    request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    request.connection.close()


def drips(request, content):
    request.reply(200, Content_Length=len(content))
    for byte in content[:100]:
        request.wfile.write(bytes([byte]))
        time.sleep(0.05)


def answers_429(request, content):
    request.reply(429, Retry_After=0)


def answers_500(request, content):
    request.reply(500)


@pytest.mark.parametrize("fault", [truncates, stalls, resets, drips, answers_429, answers_500])
@pytest.mark.parametrize("times", [1, 99])
def test_a_fault_is_retried_a_bounded_number_of_times(box, fault, times):
    _, _, archive = box.mirror.add("1.9.8")
    content = box.mirror.files[archive]

    def answer(request):
        fault(request, content) if box.mirror.count(".zip") <= times else request.reply(200, content)

    box.mirror.files[archive] = answer
    result = box.tfwrap("install", "1.9.8", env={"TFWRAP_TIMEOUT": "2"}, status=int(times > 1))
    assert box.mirror.count(".zip") == min(times + 1, 4)
    assert box.installed() == ["1.9.8"] * (times == 1)
    assert (archive in result.stderr) == (times > 1)


@pytest.mark.parametrize("header", [lambda: "2", lambda: formatdate(time.time() + 3, usegmt=True)])
def test_retry_after_is_honoured(box, header):
    sums, _, _ = box.mirror.add("1.9.8")
    content, asked = box.mirror.files[sums], []

    def answer(request):
        asked.append(time.monotonic())
        request.reply(200, content) if asked[-1] - asked[0] > 1.9 else request.reply(503, Retry_After=header())

    box.mirror.files[sums] = answer
    box.tfwrap("install", "1.9.8")
    assert len(asked) == 2


def test_a_long_retry_after_is_reported_and_not_waited_for(box):
    box.mirror.files[box.mirror.add("1.9.8")[0]] = lambda request: request.reply(429, Retry_After=3600)
    assert "wait 3600 seconds" in box.tfwrap("install", "1.9.8", status=1).stderr


@pytest.mark.parametrize(("location", "message"), [(None, "more than 10 times"), ("file:///etc/passwd", "to file")])
def test_bad_redirects(box, location, message):
    box.mirror.files[box.mirror.add("1.9.8")[0]] = lambda request: request.reply(302, Location=location or request.path)
    assert message in box.tfwrap("install", "1.9.8", status=1).stderr


@pytest.mark.parametrize("where", ["url", "netrc", "TFENV_NETRC_PATH"])
def test_credentials_go_to_the_mirror_alone_and_are_never_printed(box, where):
    with Mirror() as storage:
        _, _, archive = box.mirror.add("1.9.8")
        storage.files["/blob"] = box.mirror.files[archive]
        box.mirror.files[archive] = lambda request: request.reply(302, Location=f"{storage.url}/blob?sig=1")
        path = box.home / (".netrc" if where == "netrc" else "other")
        path.write_text("machine 127.0.0.1\r\n  login user\r\n  password p@ss/word\r\n")
        if where == "url":
            box.env["TFWRAP_MIRROR"] = box.mirror.url.replace("//", "//user:p%40ss%2Fword@")
        elif where != "netrc":
            box.env[where] = path
        box.tfwrap("install", "1.9.8")
    assert (authorisations(box.mirror), authorisations(storage)) == ({BASIC}, {None})
    assert "word" not in box.tfwrap("install", "1.0.0", status=1).stderr


@pytest.mark.parametrize("password", ["se/cret", "se#cret", "se cret", "se?cret"])
def test_a_password_that_breaks_the_url_is_not_printed_either(box, password):
    env = {"TFWRAP_MIRROR": box.mirror.url.replace("//", f"//user:{password}@")}
    stderr = box.tfwrap("install", "1.9.8", status=1, env=env).stderr
    assert "cret" not in stderr
    assert "user:se" not in stderr


def test_a_proxy_is_used(box, outside):
    box.mirror.add("1.9.8")
    outside.files = {box.mirror.url + path: content for path, content in box.mirror.files.items()}
    box.tfwrap("install", "1.9.8", env={"HTTP_PROXY": outside.url, "NO_PROXY": None})
    assert (outside.count(".zip"), box.mirror.requests) == (1, [])


@pytest.mark.parametrize(
    ("env", "through_proxy"),
    [
        ({"NO_PROXY": "fd00::/8"}, True),
        ({"NO_PROXY": "[::1]"}, True),
        ({"NO_PROXY": "[::1]:80, ::1,.example.com,,10.0.0.0/8,127.0.0.1:1"}, True),
        ({"NO_PROXY": "fd00::/8,[::1], 127.0.0.0/8"}, False),
        ({"NO_PROXY": None, "no_proxy": "*"}, False),
        ({"NO_PROXY": None, "ALL_PROXY": "socks5://127.0.0.1:1"}, True),
        ({"HTTP_PROXY": None, "ALL_PROXY": "socks5://127.0.0.1:1"}, False),
        ({"NO_PROXY": None, "HTTPS_PROXY": "not a url://"}, True),
    ],
)
def test_only_the_proxy_settings_that_apply_have_a_say(box, outside, env, through_proxy):
    box.mirror.add("1.9.8")
    outside.files = {box.mirror.url + path: content for path, content in box.mirror.files.items()}
    box.tfwrap("install", "1.9.8", env={"HTTP_PROXY": outside.url} | env)
    assert (outside.count(".zip"), box.mirror.count(".zip")) == ((1, 0) if through_proxy else (0, 1))


def test_a_socks_proxy_that_would_be_used_is_named_without_its_password(box):
    env = {"NO_PROXY": None, "ALL_PROXY": "socks5://me:hunter2@127.0.0.1:1"}
    said = box.tfwrap("install", "1.9.8", env=env, status=1).stderr
    assert ("ALL_PROXY names a kind of proxy" in said, "hunter2" in said) == (True, False)


@pytest.mark.parametrize("variable", ["TFWRAP_CA_BUNDLE", "SSL_CERT_FILE"])
def test_a_companys_ca(box, variable):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(box.root / "ca.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with Mirror(context) as secure:
        sums, _, _ = secure.add("1.9.8")
        box.env["TFWRAP_MIRROR"] = secure.url
        assert "TFWRAP_CA_BUNDLE" in box.tfwrap("install", "1.9.8", status=1).stderr
        box.tfwrap("install", "1.9.8", env={variable: box.root / "ca.pem"})
        secure.files[sums] = lambda request: request.reply(302, Location=box.mirror.url + request.path)
        stderr = box.tfwrap("lock", env={variable: box.root / "ca.pem"}, status=1).stderr
        assert "redirects from https to http" in stderr


@pytest.mark.parametrize(
    "link",
    [
        '<a href="{0}/">{0}/</a>   01-Jan-2025 10:00    -',
        '<li><a href="/terraform/{0}/">terraform_{0}</a></li>',
        "<td><A HREF='https://nexus.invalid/repository/r-3.1.4/terraform/{0}'>{0}</A></td>",
    ],
)
def test_an_html_listing_stands_in_for_the_index(box, link):
    box.mirror.add_stand_ins("1.9.8")
    del box.mirror.files["/terraform/index.json"]
    links = "\n".join(link.format(version) for version in ("1.5.7", "1.9.8", "1.10.0-rc1", "1.9.8+ent"))
    page = f'<link href="/static/7.7.7/app.css">{links}<address>Artifactory/7.55.10</address>'
    box.mirror.files["/terraform/"] = page.encode()
    assert [line.split()[0] for line in box.tfwrap("list", "--remote").stdout.splitlines()] == [
        "1.10.0-rc1",
        "1.9.8",
        "1.5.7",
    ]
    assert box.running() == "1.9.8"


def test_a_login_page_is_not_a_list(box):
    box.mirror.files["/terraform/index.json"] = b"<html>Sign in to Nexus 3.1.4</html>"
    assert "login page" in box.tfwrap("list", "--remote", status=1).stderr
