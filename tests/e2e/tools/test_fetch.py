"""The fetch toolset, against a web server on loopback."""

import gzip
import json
import re

import pytest
from support import PATIENCE_SECONDS
from support.messages import call
from support.teams import crew, solo

LOCAL = {"type": "fetch", "allow_private_ips": True}

PAGE = """<!doctype html><title>Tab</title><style>p {}</style><script>alert(1)</script>
<h1>Queues &amp; <em>more</em></h1><!-- note --><p hidden>unseen</p>
<p>See<b> the
  <a href="../guide?a=1">guide</a> </b>or <a href="javascript:x()">this</a>.<br>
Run <code>a`b</code> <img src="/i.png" alt="map">
<ol start=2><li>two<ul><li>inner</ul><li>three</ol>
<blockquote>wise<br>words</blockquote>
<pre><code class="language-c">if (a &lt; b)
    go();</code></pre>
<table><tr><th>Name<th>Use<tr><td>NATS<td>a|b</table>"""

MARKDOWN = """# Queues & *more*

See **the [guide](SITE/guide?a=1)** or this.
Run `` a`b `` ![map](SITE/i.png)

2. two
   - inner
3. three

> wise
> words

```c
if (a < b)
    go();
```

| Name | Use |
|---|---|
| NATS | a\\|b |"""


@pytest.fixture
def root(covey):
    return covey.start(solo(LOCAL), "--allow", "fetch").root


def fetch(actor, url, **options):
    return actor.call("fetch", urls=[url], **options)


def body(result):
    assert result.startswith("Successfully fetched"), result
    return result.split("\n\n", 1)[1]


def test_html_becomes_markdown_or_text_or_stays(root, site):
    url = site.serve("/docs/page", PAGE)
    markdown = MARKDOWN.replace("SITE", site.url)
    head = f"Successfully fetched {url} (Status: 200, Length: {len(markdown)} bytes):"
    assert fetch(root, url, format="markdown") == f"{head}\n\n{markdown}"
    text = body(fetch(root, url, format="text"))
    assert text.startswith("Queues & more\n\nSee the guide or this.\nRun a`b map\n")
    assert text.endswith("    go();\n\nName\tUse\nNATS\ta|b")
    assert body(fetch(root, url, format="html")) == PAGE


@pytest.mark.parametrize("form", ["markdown", "text"])
def test_raised_and_struck_text_keeps_its_meaning(root, site, form):
    page = "10<sup>6</sup> m<sup>-1</sup> H<sub>2</sub>O <s>$90</s>$70"
    shown = "10^6 m^{-1} H_{2}O ~~$90~~$70"
    assert body(fetch(root, site.serve("/page", page), format=form)) == shown


def test_a_cell_stands_in_each_row_and_column_that_it_spans(root, site):
    page = """<table><thead><tr><th rowspan=9>City<th colspan=2>Price</thead>
        <tr><td rowspan=2>Oslo<td>1<td rowspan=0>2<tr><td>3<tr><td>Rome</table>"""
    assert body(fetch(root, site.serve("/page", page))).splitlines() == [
        "| City | Price | Price |",
        "|---|---|---|",
        "| Oslo | 1 | 2 |",
        "| Oslo | 3 | 2 |",
        "| Rome |  | 2 |",
    ]


@pytest.mark.parametrize("text", ["", "Loading…"])
def test_a_page_that_needs_scripts_says_so(root, site, text):
    url = site.serve("/app", f"<div id=app>{text}</div><script src=app.js></script>")
    assert "needs JavaScript" in fetch(root, url)


def test_code_formulas_and_lists_keep_their_numbers(root, site):
    pages = {
        "<code>2<sup><b>8</b></sup>-x<sub>i</sub></code>": "`2^{8}-x_{i}`",
        "<pre>10<sup>6</sup></pre>": "```\n10^{6}\n```",
        "<math><mfrac a=b><mn>1</mn><msup><mn>2</mn><mn>3</mn>": "mfrac(1, msup(2, 3))",
        "<ol start=-1><li>a<li value=9>b<li>c</ol>": "-1. a\n9. b\n10. c",
        "<ol reversed><li>a<li>b</ol>": "2. a\n1. b",
    }
    for number, (page, shown) in enumerate(pages.items()):
        assert body(fetch(root, site.serve(f"/{number}", page))) == shown


def test_a_page_that_only_leads_to_another_names_it(root, site):
    pages = [
        """<meta http-equiv=Refresh content="0; URL='/other?a=b'">""",
        "<iframe src='other?a=b'></iframe>",
        "<frameset><frame src='/other?a=b'></frameset>",
    ]
    for number, page in enumerate(pages):
        url = site.serve(f"/{number}", page)
        assert body(fetch(root, url)) == f"[The page shows or goes on to: {url[:-1]}other?a=b]"


def test_bodies_as_servers_really_send_them(root, site):
    korean = "<p>안녕</p>".encode("euc-kr")
    urls = [
        site.serve("/header", korean, "Text/HTML; charset=EUC-KR"),
        site.serve("/meta", b'<meta charset="euc-kr">' + korean),
        site.serve("/zip", gzip.compress("안녕".encode()), headers={"Content-Encoding": "gzip"}),
        site.serve("/deep", "<span>" * 20000 + "안녕"),
        site.serve("/json", '{"a": "<b>"}', "application/json"),
        site.serve("/broken", b"a\xffb", "text/plain"),
        site.serve("/image", b"\x89PNG\0", "image/png"),
        f"{site.url}/absent",
    ]
    entries = json.loads(root.call("fetch", urls=urls))
    assert [entry["url"] for entry in entries] == urls
    assert [entry["body"] for entry in entries[:6]] == ["안녕"] * 4 + ['{"a": "<b>"}', "a\ufffdb"]
    assert entries[6]["error"] == "the content is not text (image/png)"
    assert entries[7]["statusCode"] == 404


def test_a_body_with_a_nul_is_not_text_whatever_its_charset_says(root, site):
    url = site.serve("/data", b"before\0after", "text/plain; charset=utf-8")
    assert "the content is not text" in fetch(root, url)
    wide = site.serve("/wide", "안녕 a".encode("utf-16"), "text/plain; charset=utf-16")
    assert body(fetch(root, wide)) == "안녕 a"


def test_a_page_that_overwhelms_the_parser_fails_only_its_call(root, site):
    # Each paragraph reopens every tag that the first left open.
    tags = "".join(f"<b id={number} title={'x' * 2000}>" for number in range(200))
    url = site.serve("/bomb", f"<p>{tags}" + "<p>x" * 50000)
    assert "could not be converted" in fetch(root, url)
    assert body(fetch(root, site.serve("/fine", "fine"))) == "fine"


def test_a_long_page_comes_in_parts_and_a_huge_one_is_cut(root, site):
    text = '한"\n' * 12000
    url = site.serve("/long", text, "text/plain")
    first, offset = re.fullmatch(r"(?s)(.*)\n\[.*offset (\d+)\.\]", body(fetch(root, url))).groups()
    assert first + body(fetch(root, url, offset=int(offset))) == text
    assert body(fetch(root, url, offset=99999)) == "[The page ends before offset 99999.]"
    assert len(json.loads(root.call("fetch", urls=[url] * 20))) == 20

    huge = site.serve("/huge", b"x" * 50_000_000, "text/plain")
    assert body(fetch(root, huge, offset=2**21 - 1)) == "x\n[The response was cut at 2 MiB.]"


def test_a_url_is_percent_encoded_and_cannot_add_a_header(root, site):
    result = fetch(root, f"{site.url}/a b/한%21?q=1 HTTP/1.1\r\nX-Added: yes")
    assert "(Status: 404" in result
    assert result.startswith("Error fetching")
    assert site.visits[-1].target == "/a%20b/%ED%95%9C%21?q=1%20HTTP/1.1%0D%0AX-Added:%20yes"


def test_only_the_web_is_reached(root, site, project):
    (project / "secret").write_text("hidden")
    secret = (project / "secret").as_uri()
    for url in (secret, site.redirect("/out", secret), "no-scheme"):
        assert "only HTTP and HTTPS" in fetch(root, url)
    assert "stopped after 10 redirects" in fetch(root, site.redirect("/loop", "/loop"))


def test_private_addresses_are_refused_before_any_connection(covey, site, model):
    # The guard must hold where a proxy is set, and where a connection is already open.
    covey.environment |= {"http_proxy": site.url, "no_proxy": "127.0.0.1"}
    root = covey.start(solo("fetch"), "--yolo").root
    hosts = ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]
    urls = [f"http://{host}:{site.server_port}/" for host in hosts] + [model.url]
    for entry in json.loads(root.call("fetch", urls=urls)):
        assert "allow_private_ips" in entry["error"]
    assert site.connections == 0


def test_a_proxy_needs_private_addresses_and_a_failure_says_so(covey, site):
    covey.environment |= {"http_proxy": site.url, "no_proxy": "127.0.0.1"}
    # DNS cannot carry a label this long, so no lookup leaves the machine.
    url = "http://" + "a" * 64 + ".invalid/"
    site.serve(url, "proxied")
    assert "the proxy is used only if" in fetch(covey.start(solo("fetch"), "--yolo").root, url)
    assert site.connections == 0
    assert body(fetch(covey.start(solo(LOCAL), "--yolo").root, url)) == "proxied"


@pytest.mark.parametrize(
    "lists", [{"allowed_domains": ["127.0.0.0/8"]}, {"blocked_domains": ["LOCALHOST"]}]
)
def test_domain_lists_hold_after_a_redirect_too(covey, site, lists):
    root = covey.start(solo(LOCAL | lists), "--yolo").root
    (key,) = lists
    assert lists[key][0] in root.request.system
    assert key in fetch(root, f"{site.url_by_name}/kept")
    assert site.connections == 0
    assert key in fetch(root, site.redirect("/hop", f"{site.url_by_name}/kept"))
    assert [visit.target for visit in site.visits] == ["/robots.txt", "/hop"]


@pytest.mark.parametrize("entry", ["https://example.com", "example.*", "10.0.0.0/33", "a.com:80"])
def test_a_list_entry_that_could_never_match_is_an_error(covey, entry):
    assert "matches no host" in covey.check(solo({"type": "fetch", "blocked_domains": [entry]}), 1)


def test_headers_stay_with_the_first_origin(covey, site):
    covey.environment["TOKEN"] = "t0ken"
    root = covey.start(solo(LOCAL | {"headers": {"X-Key": "${env.TOKEN}"}}), "--yolo").root
    site.redirect("/2", f"{site.url_by_name}/3")
    site.redirect("/3", site.serve("/4", "end"))
    assert body(fetch(root, site.redirect("/1", "2"))) == "end"
    assert [visit.headers["X-Key"] for visit in site.visits[1:]] == ["t0ken", "t0ken", None, None]


def test_robots_txt_is_obeyed(root, site):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /private", "text/plain")
    assert fetch(root, site.serve("/private/a")).endswith("URL blocked by robots.txt")
    assert body(fetch(root, site.serve("/open", "yes"))) == "yes"


def test_fetching_needs_approval(covey, site):
    assert "requires user confirmation" in fetch(covey.start(solo(LOCAL)).root, site.url)
    assert site.connections == 0


def test_a_deny_rule_holds_for_where_a_url_leads(covey, site):
    rule = f"fetch:urls={site.url}/kept*"
    root = covey.start(solo(LOCAL), "--yolo", "--deny", rule).root
    kept = site.serve("/kept", "hidden")
    spellings = [f" {kept}", kept.replace("//", "//me@"), kept.replace("/kept", "/%6bept")]
    for url in (kept, *spellings, site.redirect("/hop", "/kept")):
        assert f"rule '{rule}'" in fetch(root, url)
    assert {visit.target for visit in site.visits} == {"/robots.txt", "/hop"}


@pytest.mark.parametrize("path", ["//kept/in/", "/kept///in/", "/kept/in//", "/%2fkept/in/"])
def test_a_deny_rule_holds_for_a_path_that_a_server_would_tidy(covey, site, path):
    rule = f"fetch:urls={site.url}/kept/in/"
    root = covey.start(solo(LOCAL), "--yolo", "--deny", rule).root
    for url in (site.url + path, site.redirect("/hop", site.url + path)):
        assert f"rule '{rule}'" in fetch(root, url)
    assert {visit.target for visit in site.visits} == {"/robots.txt", "/hop"}


def test_escaped_slashes_do_not_let_a_url_climb_past_a_deny_rule(covey, site):
    rule = f"fetch:urls={site.url}/kept/in/"
    root = covey.start(solo(LOCAL), "--yolo", "--deny", rule).root
    url = f"{site.url}/open%2f..%2fkept/in/"
    assert "cannot be a part of the path" in fetch(root, url)
    assert f"rule '{rule}'" in fetch(root, site.redirect("/hop", url))
    assert {visit.target for visit in site.visits} == {"/robots.txt", "/hop"}


def test_a_double_slash_is_sent_as_written_and_a_rule_may_name_one(covey, site):
    rule = f"fetch:urls={site.url}/copy/a://kept*"
    root = covey.start(solo(LOCAL), "--yolo", "--deny", rule).root
    assert body(fetch(root, site.serve("/copy/a://open", "yes"))) == "yes"
    assert f"rule '{rule}'" in fetch(root, f"{site.url}/copy/a://%6bept")


@pytest.mark.parametrize("query", ["%", "%zz", "%00"])
def test_a_deny_rule_holds_beside_an_escape_that_cannot_be_decoded(covey, site, query):
    rule = f"fetch:urls={site.url}/kept*"
    root = covey.start(solo(LOCAL), "--yolo", "--deny", rule).root
    assert f"rule '{rule}'" in fetch(root, f"{site.url}/%6bept?{query}")
    assert {visit.target for visit in site.visits} == {"/robots.txt"}


def test_a_redirect_cannot_climb_past_a_deny_rule(covey, site):
    root = covey.start(solo(LOCAL), "--yolo", "--deny", f"fetch:urls={site.url}/kept*").root
    assert "redirect refused" in fetch(root, site.redirect("/hop", "/open/%2e%2e/kept"))
    assert [visit.target for visit in site.visits] == ["/robots.txt", "/hop"]
    site.serve("/open", "yes")
    assert body(fetch(root, site.redirect("/deep/hop", "../open"))) == "yes"


def test_an_allow_rule_for_a_folder_reaches_no_other(covey, site):
    root = covey.start(solo(LOCAL), "--allow", f"fetch:url={site.url}/docs/*").root
    inside, outside = site.serve("/docs/a..", "yes"), site.serve("/admin", "hidden")
    assert body(fetch(root, inside)) == "yes"
    assert "requires user confirmation" in root.call("fetch", urls=[inside, outside])
    for climb in ("../", "%2E%2e/", "..%2f", "a%2F..%2F..%2F"):
        assert "cannot be a part of the path" in fetch(root, f"{site.url}/docs/{climb}admin")
    assert [visit.target for visit in site.visits] == ["/robots.txt", "/docs/a.."]


def test_a_silent_server_times_out(root, site):
    assert "timed out" in fetch(root, site.serve("/silent", None), timeout=1)


@pytest.mark.parametrize("path", ["/robots.txt", "/page"])
def test_stop_closes_the_connection(covey, site, path):
    site.serve(path, None)
    run = covey.start(crew(LOCAL), "--yolo")
    worker = run.root.spawn("worker", "read")
    worker.send(call("fetch", urls=[f"{site.url}/page"], timeout=300))
    assert site.is_stalling.wait(PATIENCE_SECONDS)
    assert run.root.stop(worker).endswith("stopped.")
    assert site.was_left.wait(PATIENCE_SECONDS)
    assert site.visits[-1].target == path
