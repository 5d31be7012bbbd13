import os
import subprocess
import sys

import httpx2
import pytest

from digest.web import limits
from digest.web.guard import Access
from digest.web.server import listen
from enzyme import EnzymeError
from tests.support.site import TOKEN

ROUTES = [
    *[("GET", path) for path in ("/", "/map", "/v1/models", "/api/state", "/api/search?q=dinghy", "/api/chats")],
    ("POST", "/v1/chat/completions"),
    ("POST", "/api/chats/new-1/turns"),
    ("DELETE", "/api/chats/any"),
]


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer wrong", f"Basic {TOKEN}", "Bearer é".encode()])
def test_every_route_needs_the_token(site, authorization):
    for method, path in ROUTES:
        response = site.http.request(method, path, headers={"Authorization": authorization})
        assert response.status_code == 401, path
        assert "dinghy" not in response.text


def test_only_a_page_takes_the_token_from_its_address(site):
    statuses = {
        path: site.http.get(path, params={"token": TOKEN}, headers={"Authorization": ""}).status_code
        for path in ("/", "/map", "/api/state", "/v1/models")
    }
    assert statuses == {"/": 200, "/map": 200, "/api/state": 401, "/v1/models": 401}


def test_the_page_leaks_no_address_and_allows_only_its_own_code(site):
    headers = site.http.get("/").headers
    assert (headers["referrer-policy"], headers["cache-control"]) == ("no-referrer", "no-store")
    assert "default-src 'none'; script-src 'self';" in headers["content-security-policy"]
    assert "set-cookie" not in headers  # a cookie would go to every other port of this machine
    assert site.http.get("/static/..%2Fapp.py").status_code == 404


@pytest.mark.parametrize("host", ["notes.example", "localhost.example", "127.0.0.1.example:80", "[", "192.0.2.1"])
def test_another_name_for_this_machine_is_refused(site, host):
    response = site.http.get("/v1/models", headers={"Host": host})
    assert (response.status_code, response.json()["error"]["code"]) == (403, "host_not_allowed")


def test_which_hosts_are_allowed():
    assert all(map(Access(TOKEN).allows_host, ["localhost:1", "LOCALHOST", "127.0.0.1:8737", "[::1]:8737"]))
    on_network = Access(TOKEN, {"desk.local"}, on_network=True)
    assert all(map(on_network.allows_host, ["192.0.2.1:8737", "desk.local:8737"]))
    assert not on_network.allows_host("notes.example")


@pytest.mark.parametrize("origin", ["https://notes.example", "null", "http://127.0.0.1:1"])
def test_another_site_is_refused_even_with_the_token(site, origin):
    for method, path in [*ROUTES, ("OPTIONS", "/v1/chat/completions")]:
        response = site.http.request(method, path, headers={"Origin": origin})
        assert response.status_code == 403
        assert "access-control-allow-origin" not in response.headers


def test_obsidian_may_call_the_api_with_the_key_and_nothing_else(site):
    obsidian = {"Origin": "app://obsidian.md"}
    wanted = "authorization,content-type,x-stainless-os"
    asking = {"Authorization": "", "Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": wanted}
    preflight = site.http.options("/v1/chat/completions", headers=obsidian | asking)
    assert (preflight.status_code, preflight.headers["access-control-allow-headers"]) == (204, wanted)
    for key, status in ((TOKEN, 200), ("wrong", 401)):
        response = site.http.get("/v1/models", headers=obsidian | {"Authorization": f"Bearer {key}"})
        assert (response.status_code, response.headers["access-control-allow-origin"]) == (status, "app://obsidian.md")
    assert site.http.get("/api/chats", headers=obsidian).status_code == 403


def test_a_large_request_is_refused_however_it_is_sent(site):
    body = b" " * (limits.REQUEST_BYTES + 1)
    for content in (body, iter([body[:10], body[10:]])):
        assert site.http.post("/v1/chat/completions", content=content).status_code == 413
    prompt = {"text": "x" * (limits.PROMPT_CHARACTERS + 1)}
    assert site.http.post("/api/chats/new-1/turns", json=prompt).status_code == 413


def test_a_port_in_use_is_one_line():
    with listen("127.0.0.1", 0) as taken, pytest.raises(EnzymeError, match=r"in use. Give another --port"):
        listen("127.0.0.1", taken.getsockname()[1])


def test_the_command_prints_its_address_and_never_logs_the_token(site, web_vault):
    flags = ["--vault", web_vault, "--port", "0", "--model", "scripted", "--base-url", site.model.url]
    environment = os.environ | {"DIGEST_TOKEN": "a/b&c"}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([sys.executable, "-m", "digest", "serve", *flags], env=environment, **pipes) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            assert address.endswith("/?token=a%2Fb%26c")
            assert httpx2.get(address, timeout=60, trust_env=False).status_code == 200
        finally:
            server.terminate()
        more_output, messages = server.communicate()
    assert more_output == ""
    assert "token=" not in messages
    assert "Traceback" not in messages
