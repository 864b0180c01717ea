"""The dashboard in a real Chromium."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.support.texts import feed, real_documents

MARKUP = '<img src=x onerror="document.title=1"><b>'


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (375, "dark")])
def test_every_view_has_its_address_and_fits_the_screen(page, filled, width, scheme):
    with filled.client() as client:
        cluster = client.get("/api/clusters").json()[0]
        story = client.get("/api/stories?order=size").json()[0]
    document, titles = real_documents()[0], []
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    for address, shown, charts in [
        ("", cluster["theme_label"], 1),
        (f"theme/{cluster['theme']}", cluster["label"], 1),
        ("clusters", cluster["label"], 1),
        (f"cluster/{cluster['id']}", cluster["context_word"], 1),
        ("stories", story["label"], 0),
        (f"story/{story['id']}", story["label"], 1),
        (f"document/{document['id']}", document["text"], 0),
        ("search?q=spline", "documents for spline", 0),
        ("word/spline", "interpolat", 0),
        ("documents", "1–25 of", 0),
        ("review", "% sure", 0),
        ("try", "Nothing is stored", 0),
        ("health", "Dashed lines", 3),
        ("api", "/api/assign", 0),
    ]:
        page.goto("about:blank")
        page.goto(f"{filled.url}#/{address}")
        expect(page.locator("main")).to_contain_text(shown, ignore_case=True)
        expect(page.locator(".chart:has(canvas)")).to_have_count(charts)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= width, address
        titles.append(page.title())
    assert len(set(titles)) == len(titles)
    boxes = [link.bounding_box() for link in page.locator("nav a").all()]
    assert min(min(box["width"], box["height"]) for box in boxes) > 36
    red = page.evaluate("() => getComputedStyle(document.body).color").split("(")[1].split(",")[0]
    assert (int(red) > 128) == (scheme == "dark")


def test_search_try_and_rename_by_keyboard(page, filled):
    page.goto(filled.url)
    page.get_by_role("link", name="Search").press("Enter")
    expect(page.get_by_label("Query")).to_be_focused()
    page.keyboard.type('"fourier transform"\n')
    expect(page.locator("mark").first).to_have_text(re.compile("fourier", re.IGNORECASE))
    page.locator(".folder h2 a").first.press("Enter")
    expect(page.locator("h1 .dot")).to_be_visible()
    page.get_by_label("Name").fill("Spectra")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Spectra")
    page.get_by_role("button", name="Pin").press("Enter")
    expect(page.locator("h1")).to_contain_text("pinned")
    page.get_by_role("link", name="Try a text").press("Enter")
    page.get_by_label("Text").fill("Compute the discrete Fourier transform, an FFT")
    page.get_by_role("button", name="Tag it").press("Enter")
    expect(page.locator(".bars").first).to_contain_text("Spectra")


def test_it_goes_from_empty_through_warming_up_to_live_and_disconnected(page, service):
    for view in ("clusters", "stories", "documents", ""):
        page.goto(f"{service.url}#/{view}")
        expect(page.locator("main .empty").first).to_contain_text(re.compile("yet"))
    connection = page.locator("#connection")
    expect(connection).to_have_text("Empty")
    expect(page.locator("pre")).to_contain_text(f"curl {service.url}api/documents")
    with service.client() as client:
        client.post("/api/documents", json="the first comet")
        expect(connection).to_have_text("Warming up")
        client.post("/api/documents", json=[*feed(100), "the latest comet"])
    expect(connection).to_have_text("Live")
    expect(page.locator("[data-list=ticker]")).to_contain_text("the latest comet")
    assert page.errors == []
    service.stop()
    expect(connection).to_have_text("Disconnected")


def test_markup_in_a_document_a_label_or_a_query_shows_as_text(page, service):
    escaped = MARKUP.replace("<", "&lt;").replace(">", "&gt;")
    with service.client() as client:
        document = {"id": MARKUP, "text": f"<p>comet {escaped}</p>"}
        cluster = client.post("/api/documents", json=[*feed(100), document]).json()[0]["cluster"]
        client.patch(f"/api/clusters/{cluster}", json={"name": MARKUP}).raise_for_status()
    views = ["", "clusters", f"cluster/{cluster}", f"document/{quote(MARKUP)}", "search?q=comet"]
    for view in [*views, f"search?q={quote(MARKUP)}"]:
        page.goto("about:blank")
        page.goto(f"{service.url}#/{view}")
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img, main b")).to_have_count(0)
