"""What people open the dashboard for, and what goes wrong meanwhile, in a real Chromium."""

import csv
import re
import signal
import time

import pytest
from playwright.sync_api import expect

from tests.servers.process import wait_for
from tests.servers.web import PrefixProxy
from tests.support.command import SERVE, Service
from tests.support.line import Line
from tests.support.texts import Writer, feed

LAST_YEAR = time.time() - 365 * 86400


def post(service, documents):
    with service.client() as client:
        return client.post("/api/documents", json=documents).raise_for_status().json()


def get(service, path):
    with service.client() as client:
        return client.get(f"/api/{path}").raise_for_status().json()


def old_feed(count, subjects=5):
    more = (
        {"timestamp": LAST_YEAR + 600 * n, "via": ["chat", "mail"][n % 2]} for n in range(count)
    )
    return [document | own for document, own in zip(feed(count, subjects), more, strict=True)]


def chart(page, option):
    """A part of the options with which the page's first chart is drawn."""
    expect(page.locator(".chart canvas").first).to_be_visible()
    script = """async () => (await import("./vendor/echarts.esm.min.js"))
        .getInstanceByDom(document.querySelector(".chart")).getOption()"""
    return page.evaluate(f"async () => (await ({script})()).{option}")


@pytest.fixture
def desk():
    with Service(*SERVE, "--state", "memory", "--facets", "via", "--clusters", 5) as service:
        post(service, old_feed(600))
        yield service


def test_a_new_subject_shows_in_the_chart_and_the_map(page, service):
    post(service, old_feed(3000, 14))
    post(service, Writer(1, focus=0.7).feed(40, [17]))
    lead = Writer.keywords(17)[0]
    (new,) = wait_for(lambda: [c for c in get(service, "clusters") if lead in c["label"]], "it")
    assert 35 <= new["size"] <= 60
    page.goto(service.url)
    expect(page.locator(".theme li").first).to_contain_text(re.compile(f"{lead}.*▲"))
    series = {
        own["id"]: own["data"] for own in chart(page, "series.map(({id, data}) => ({id, data}))")
    }
    assert sum(series[new["id"]]) == new["size"]
    assert sum(map(any, zip(*series.values(), strict=True))) > 15  # the old feed is not one bar
    page.goto(f"{service.url}#/clusters")
    expect(page.locator("table")).to_contain_text(lead)
    assert new["id"] in str(chart(page, "series[0].data"))


def test_a_zoom_and_the_focus_outlast_a_refresh(page, desk):
    page.goto(desk.url)
    assert chart(page, "dataZoom[0].end") == 100
    box = page.locator(".chart").first.bounding_box()
    right = chart(page, "dataZoom[0].right")
    page.mouse.move(box["x"] + box["width"] - right, y := box["y"] + box["height"] - 13)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, y, steps=5)
    page.mouse.up()
    assert 30 < (end := chart(page, "dataZoom[0].end")) < 70
    page.locator("[data-list=ticker]").get_by_role("button", name="Next").focus()
    post(desk, [{"text": "the latest comet", "timestamp": LAST_YEAR + 600}])
    expect(page.locator("[data-list=ticker]")).to_contain_text("the latest comet")
    expect(page.locator("[data-list=ticker]").get_by_role("button", name="Next")).to_be_focused()
    assert chart(page, "dataZoom[0].end") == pytest.approx(end)


def test_every_page_and_download_obeys_the_filters(page, desk):
    page.goto(f"{desk.url}#/documents")
    expect(page.locator(".pager")).to_contain_text("1–25 of 600")
    page.get_by_label("Time range").select_option("Last 24 hours")
    page.get_by_label("via").select_option("via=chat")
    expect(page.locator(".pager")).to_contain_text("1–25 of 72")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
    assert (len(rows), {row["via"] for row in rows}) == (72, {"chat"})
    page.get_by_role("link", name="Clusters").click()
    expect(page.locator("tr")).to_have_count(6)
    assert sum(map(int, page.locator("td:nth-child(3)").all_inner_texts())) == 72
    page.get_by_role("link", name="Overview").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Report").click()
    assert "72 documents" in download.value.path().read_text()
    expect(page.locator("[data-list=trending]")).to_have_text("No story is trending.")
    assert get(desk, "stories")


def test_corrections_in_place(page, desk):
    one, other, *_ = get(desk, "clusters")
    notice = page.locator("#notice")
    page.goto(f"{desk.url}#/cluster/{one['id']}")
    page.get_by_label("Take in").select_option(other["id"])
    page.get_by_role("button", name="Merge").click()
    expect(page.locator("h1 + p")).to_contain_text(f"{one['size'] + other['size']} documents")
    notice.get_by_role("button", name="Undo").click()
    expect(page.locator("h1 + p")).to_contain_text(f"{one['size']} documents")
    page.get_by_role("button", name="Split").click()
    expect(notice).to_contain_text("Split")
    assert len(get(desk, "clusters")) == 6
    page.get_by_role("button", name="Ignore").click()
    expect(page.locator("h1")).to_contain_text("ignored")

    page.get_by_role("link", name="Review").click()
    (doubtful,) = get(desk, "documents?order=doubtful&limit=1")
    target = next(
        c for c in get(desk, "clusters") if c["id"] not in (doubtful["cluster"], one["id"])
    )
    page.get_by_label("Move to").first.select_option(target["id"])
    page.get_by_role("button", name="Move").first.click()
    expect(notice).to_contain_text("Moved")
    assert get(desk, f"documents/{doubtful['id']}")["cluster"] == target["id"]
    expect(page.locator("a.snippet").first).not_to_have_attribute(
        "href", re.compile(rf"/{doubtful['id']}\?")
    )

    page.goto(f"{desk.url}#/document/{doubtful['id']}")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Erase").click()
    expect(notice).to_contain_text("Erased")
    expect(page.locator("[data-list=ticker]")).to_contain_text("of 599")


def test_each_document_opens_as_itself(page):
    texts = {".": "dot", "..": "dots", "a\nb": "break", "twin": "older"}
    documents = [{"id": key, "text": f"comet {text}"} for key, text in texts.items()]
    documents.append({"id": "twin", "text": "comet newer", "link": "javascript:alert(1)"})
    documents.append({"id": "copy", "text": "comet dots", "link": "https://example.com/a"})
    with Service(*SERVE, "--state", "memory", "--facets", "link") as service:
        post(service, [*feed(30), *documents])
        for text in *texts.values(), "newer":
            page.goto(f"{service.url}#/documents")
            page.get_by_role("link", name=f"comet {text}", exact=True).last.click()
            expect(page.locator("h1")).to_have_text(f"comet {text}")
        expect(page.locator("a[href^=javascript]")).to_have_count(0)
        page.goto(f"{service.url}#/document/copy")
        expect(page.locator("a[target]")).to_have_attribute("href", "https://example.com/a")
        page.locator("p", has_text="Duplicate of").get_by_role("link").click()
        expect(page.locator("h1 + p code")).to_have_text("..")


def test_a_story_lists_all_its_documents_by_their_own_time(page, service):
    texts = (f"volcano erupts iceland ash {Writer.keywords(n)[2]}" for n in range(30))
    late_first = [{"text": text, "timestamp": LAST_YEAR - n} for n, text in enumerate(texts)]
    story = post(service, [*feed(300), *late_first])[-1]["story"]
    page.goto(f"{service.url}#/story/{story}")
    listed = page.locator("[data-list=documents]")
    expect(listed.locator("a.snippet").first).to_have_text(late_first[-1]["text"])
    listed.get_by_role("button", name="Next").click()
    expect(listed).to_contain_text("21–30 of 30")
    expect(listed.locator("a.snippet").last).to_have_text(late_first[0]["text"])


def test_search_leads_to_the_rest_and_back_keeps_the_place(page):
    with Service(*SERVE, "--state", "memory", "--clusters", 12) as service:
        post(service, [{**d, "text": f"comet {d['text']}"} for d in feed(1200, 12)])
        page.goto(f"{service.url}#/search?q=commet")
        page.get_by_role("link", name="comet", exact=True).click()
        page.get_by_role("button", name="Next").click()
        expect(page.locator(".pager")).to_contain_text("10–12 of 12")
        page.get_by_role("link", name="documents →").first.click()
        page.get_by_role("button", name="Next").click()
        expect(page.locator(".pager")).to_contain_text("31–")
        (link := page.locator("a.snippet").nth(15)).scroll_into_view_if_needed()
        assert (place := page.evaluate("() => scrollY")) > 500
        link.click()
        expect(page.get_by_role("heading", name="Neighbours")).to_be_visible()
        page.go_back()
        expect(link).to_be_in_viewport()
        assert page.evaluate("() => scrollY") == place
        page.goto(f"{service.url}#/search?q=comet not dust")
        expect(page.locator("main")).to_contain_text("read as comet AND NOT dust")


def test_a_text_that_has_nothing_to_do_with_the_feed(page, filled):
    page.goto(f"{filled.url}#/try")
    page.get_by_label("Text").fill("My aunt returns to bake lemon cakes for the village fair")
    page.get_by_role("button", name="Tag it").click()
    expect(page.locator("main")).to_contain_text("No cluster fits")
    expect(page.locator(".bars")).to_have_count(0)


def test_pages_recover_when_redis_does(page, start_redis):
    redis = start_redis("--appendonly", "yes", "--appendfsync", "always")
    with Service(*SERVE, "--state", redis.url) as service:
        post(service, feed(100))
        redis.kill()
        page.goto(f"{service.url}#/?span=history")
        expect(page.locator("#banner")).to_contain_text("Redis")
        redis.start()
        expect(page.locator(".chart canvas")).to_be_visible()
        expect(page.locator("#banner")).to_be_hidden()


def test_a_service_that_has_stopped_is_said_so_in_view(page, desk):
    page.set_viewport_size({"width": 375, "height": 600})
    page.goto(f"{desk.url}#/cluster/{get(desk, 'clusters')[0]['id']}")
    (pin := page.get_by_role("button", name="Pin")).scroll_into_view_if_needed()
    desk.stop()
    pin.click()
    assert page.evaluate("() => scrollY") > 600
    for place in ("#banner", "#notice"):
        expect(page.locator(place)).to_contain_text("The service cannot be reached")
        expect(page.locator(place)).to_be_in_viewport()


def test_sign_in_an_outside_link_and_a_call_with_the_token(page):
    with Service(*SERVE, "--state", "memory", env={"CDC_TOKEN": "hunter2"}) as service:
        with service.client(
            headers={"accept": "text/html", "sec-fetch-site": "cross-site"}
        ) as client:
            page.set_content((refused := client.get("/")).text)
            assert refused.status_code == 401
            expect(page.get_by_role("link", name="Sign in")).to_be_visible()
            assert client.get("/docs", auth=("", "hunter2")).is_redirect
            assert client.get("/api/stats", auth=("", "hunter2")).status_code == 403
        page.goto(service.url.replace("//", "//me:hunter2@") + "docs")
        call, sent = page.locator("[data-route='post /api/documents']"), []
        page.on("request", lambda request: sent.append(request.headers.get("authorization")))
        page.get_by_label("Token").fill("hunter2")
        call.get_by_text("Call it").click()
        call.get_by_role("button", name="Send").click()
        expect(call.locator("pre")).to_contain_text(re.compile('^200.*"id": "a1"', re.DOTALL))
        assert "Bearer hunter2" in sent
        with service.client(auth=("", "hunter2")) as client:
            schema, error = client.get("/openapi.json").json(), client.get("/api/search").json()
    route = schema["paths"]["/api/search"]["get"]
    assert route["security"] == [{name: []} for name in schema["components"]["securitySchemes"]]
    assert route["responses"]["422"]["content"]["application/json"]["schema"]["$ref"].endswith(
        "/Error"
    )
    assert isinstance(error["detail"], str)


def test_health_behind_a_proxy_with_lag_and_dead_letters(page, nursery, kafka, redis, group):
    line = Line(nursery, kafka, redis, group)
    line.put(feed(100))
    with (
        Service(*line.command, "--http", "127.0.0.1:0") as service,
        PrefixProxy(service.url) as proxy,
    ):
        line.await_commit(100)
        page.goto(f"{proxy.url}/tags/docs")
        page.get_by_role("link", name="Health").click()
        expect(page.locator("main")).to_contain_text("The service is well")
        kafka.produce(line.source, [b"\x01\x02"])
        post(service, [7])
        for shown in ("needs attention", "offset 100", "is binary", "refused", "not 7"):
            expect(page.locator("main")).to_contain_text(shown)
        kafka.delete(line.out)
        service.process.send_signal(signal.SIGSTOP)  # so that it finds all of them waiting
        line.put(feed(20_000))
        service.process.send_signal(signal.SIGCONT)
        expect(page.locator("main")).to_contain_text("records are waiting in Kafka")
