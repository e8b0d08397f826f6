"""The api toolset, against a web server on loopback."""

import json

import pytest
from support.teams import solo


def endpoint(url, name="ask", **config):
    settings = {"name": name, "endpoint": url, **config}
    return {"type": "api", "allow_private_ips": True, "api_config": settings}


def test_get_fills_the_url_with_encoded_arguments_and_needs_no_approval(covey, site):
    covey.environment |= {"BASE": site.url, "TOKEN": "t0ken"}
    toolset = endpoint(
        "${env.BASE}/users/${id}?q=${encodeURIComponent(query)}&n=${limit || 10}",
        args={"id": {}, "query": {}, "limit": {"type": "integer"}},
        required=["id"],
        headers={"Authorization": "Bearer ${env.TOKEN}"},
    )
    root = covey.start(solo(toolset)).root
    site.serve("/users/7?q=&n=3", '{"ok": true}', "application/json")
    assert root.call("ask", id="7", limit=3) == '{"ok": true}'
    assert site.visits[0].headers["Authorization"] == "Bearer t0ken"

    result = root.call("ask", id="../a?b#\r\n", query="${env.TOKEN}&한")
    assert result == "API request failed with status 404: no such page"
    assert site.visits[1].target == (
        "/users/..%2Fa%3Fb%23%0D%0A?q=%24%7Benv.TOKEN%7D%26%ED%95%9C&n=10"
    )
    assert "cannot be a part of the path" in root.call("ask", id="..")
    assert "'id' is required" in root.call("ask")
    assert len(site.visits) == 2


def test_post_sends_json_and_needs_approval(covey, site):
    site.redirect("/tasks/1", site.redirect("/moved", site.serve("/done", "made"), 303), 307)
    config = {"method": "POST", "args": {"id": {}, "tags": {"type": "array"}}}
    url = site.url + "/tasks/${id}"
    team = solo(endpoint(url, **config), endpoint(url, name="other", **config))
    root = covey.start(team, "--allow", "ask").root

    assert "requires user confirmation" in root.call("other", id="1")
    assert root.call("ask", id="1", tags=['"\n']) == "made"
    assert [visit.method for visit in site.visits] == ["POST", "POST", "GET"]
    assert json.loads(site.visits[1].body) == {"id": "1", "tags": ['"\n']}
    assert site.visits[1].headers["Content-Type"] == "application/json"


def test_an_unknown_parameter_that_is_false_passes_and_is_not_sent(covey, site):
    toolset = endpoint(site.serve("/", "made"), method="POST", args={"dry": {"type": "boolean"}})
    root = covey.start(solo(toolset | {"tools": ["ask"]}), "--yolo").root
    assert root.call("ask", dry=False, force=False) == "made"
    assert json.loads(site.visits[0].body) == {"dry": False}


def test_get_needs_approval_if_the_model_has_a_say_in_the_host(covey, site):
    team = solo(endpoint(f"http://${{host}}:{site.server_port}/", args={"host": {}}))
    assert "requires user confirmation" in covey.start(team).root.call("ask", host="127.0.0.1")
    assert site.connections == 0


def test_a_private_endpoint_needs_the_key_that_allows_it(covey, site):
    toolset = endpoint(f"{site.url_by_name}/?key=hidden") | {"allow_private_ips": False}
    result = covey.start(solo(toolset)).root.call("ask")
    assert "allow_private_ips" in result
    assert "hidden" not in result
    assert site.connections == 0


@pytest.mark.parametrize(
    ("toolset", "exit_code", "complaint"),
    [
        (endpoint("example.com/a"), 1, "must start with http"),
        (endpoint("https://example.com/", method="FETCH"), 1, "unknown method"),
        (endpoint("https://example.com/${KEY}"), 0, "write ${env.KEY}"),
        (endpoint("https://example.com/${a.trim()}"), 0, "JavaScript in 'endpoint'"),
        (endpoint("https://example.com/") | {"tools": ["asc"]}, 1, "unknown tool 'asc'"),
        ({"type": "api"}, 1, "needs 'api_config'"),
    ],
)
def test_mistakes_are_found_by_check(covey, toolset, exit_code, complaint):
    assert complaint in covey.check(solo(toolset), exit_code)
