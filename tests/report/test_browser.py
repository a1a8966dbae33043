"""The page as Chromium shows it."""

import os
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

import evenhand
from tests.report import made_up
from tests.report.made_up import MARKUP

LAPTOP, TABLET, PHONE = 1280, 920, 360
CROWDED_TEXT = """() => [...document.querySelectorAll('svg[role=img], th svg, .evidence')]
.flatMap(chart => {
  const frame = chart.getBoundingClientRect(), framed = chart.matches('[role=img]');
  const texts = frame.width ? [...chart.querySelectorAll('text, span')]
    .filter(text => getComputedStyle(text).display != 'none') : [];
  const boxes = texts.map(text => text.getBoundingClientRect());
  const meet = (a, b) => a.left < b.right && b.left < a.right
    && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
  // The two axes of a plot may share a number, and the nodes of a graph a role.
  const mayRecur = /^([−+\\d.,%kM]+|covariate|explaining|proxy)$/;
  const same = (a, b) => a.textContent == b.textContent
    && !(framed && mayRecur.test(a.textContent));
  return texts.filter((text, i) => boxes[i].height < 10 * document.body.currentCSSZoom
    || framed && (boxes[i].left < frame.left - 1 || boxes[i].right > frame.right + 1)
    || boxes.slice(0, i).some(box => meet(box, boxes[i]))
    || texts.slice(0, i).some(other => same(other, text))
  ).map(text => text.textContent);
})"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        assert os.environ.get("CI") != "true", "chromium is not on PATH"
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Open a page with every fold open. It must log nothing, and ask for nothing but itself."""
    page, events = browser.new_page(offline=True), []
    file = tmp_path / "report.html"
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: events.append(what))
    page.on("request", lambda request: request.url == file.as_uri() or events.append(request))

    def show(html):
        file.write_text(html, encoding="utf-8")
        page.goto(file.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        return page

    yield show
    page.close()
    assert not events


def hostile():
    """A study with every section, and markup in each column's name and in the values."""
    name = {column: f"{column}{MARKUP}" for column in made_up.table()}
    frame = made_up.table(groups=(f"F{MARKUP}", "M")).replace({"yes": f"yes{MARKUP}"})

    def renamed(setting):
        if isinstance(setting, dict):
            return {renamed(key): renamed(value) for key, value in setting.items()}
        if isinstance(setting, list):
            return list(map(renamed, setting))
        return f"yes{MARKUP}" if setting == "yes" else name.get(setting, setting)

    params = made_up.params(causal=made_up.TIERS, **made_up.system_params())
    params["decisions"]["fitted"] = made_up.MODEL | {"mitigation": {"use": "reweighing"}}
    params["causal"] = made_up.TIERS | {"discovery": [{"use": "pc"}, {"use": "pc", "alpha": 0.5}]}

    params["gates"] = {"gate": {"subject": "a", "measure": "disparate_impact", "min": 2}}
    results = evenhand.audit(frame.rename(columns=name), renamed(params))
    check = evenhand.Measure.exact(f"{MARKUP}_p_value", 0.01, subject="a", note=MARKUP)
    return made_up.with_measured(results, rows=(*results.measured.rows, check))


def test_markup_stays_text(show):
    results = hostile()
    # Without its content security policy, so that the escaping alone is what holds.
    page = show(results.report().replace("Content-Security-Policy", ""))
    assert page.locator("section").count() == 8
    assert page.locator("img, script, #leak").count() == 0
    assert f"sex{MARKUP}" in page.inner_text("h1")
    assert f"F{MARKUP}" in page.inner_text("#gap")
    assert f"town{MARKUP}" in page.locator("#paths svg title").all_text_contents()
    page.set_viewport_size({"width": PHONE, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE

    notebook = show(f"<!doctype html><meta charset=utf-8><p>cell</p>{results._repr_html_()}")
    assert notebook.locator("body > *").count() == 2
    frame = notebook.frame_locator("iframe")
    frame.get_by_role("link", name="How it was made").click()
    assert f"sex{MARKUP}" in frame.locator("h1").inner_text()


def test_folded_parts_are_printed(show):
    page = show(made_up.study().report())
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = false)")
    shown = "[...document.querySelectorAll('details table')].map(table => table.checkVisibility())"
    assert set(page.evaluate(shown)) == {False}
    page.emulate_media(media="print")
    assert set(page.evaluate(shown)) == {True}


def test_on_a_phone_the_waterfall_keeps_its_unit_and_its_axis(show):
    page = show(made_up.study().report())
    page.set_viewport_size({"width": PHONE, "height": 800})
    waterfall = page.locator("figure", has_text="From the gap to its parts")
    assert "points" in waterfall.inner_text()
    axis, track = (waterfall.locator(f"{c}.plot div > svg").first for c in ("th", "td"))
    for side in ("x", "width"):
        assert axis.bounding_box()[side] == pytest.approx(track.bounding_box()[side], abs=1)


def long_names():
    """Names that differ only in the middle, which is what a chart cuts."""
    name = {
        c: f"Answer to the question on {c} in the annual staff survey" for c in ("degree", "town")
    }
    models = {
        f"a-model-of-the-vendor-number-{n}-with-its-default-settings-applied": made_up.MODEL
        for n in (1, 2)
    }
    params = made_up.params(
        causal={"tiers": [["sex"], list(name.values())], "stability": 0}, decisions=models
    )
    params["data"]["features"] = list(name.values())
    return evenhand.audit(made_up.table().rename(columns=name), params)


def crowded():
    frame = made_up.table(3000, groups=("M", *(f"Group number {n}" for n in range(29))))
    decisions = {f"vendor-{n}": {"score": "pay", "threshold": 38_000 + 600 * n} for n in range(20)}
    return evenhand.audit(frame, made_up.params(decisions=decisions))


@pytest.mark.parametrize(
    "results", [made_up.audit, made_up.study, made_up.systems, made_up.many, crowded, long_names]
)
def test_it_reads_on_a_laptop_and_a_phone(show, results):
    page = show(results().report())
    for width in (LAPTOP, TABLET, PHONE):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(CROWDED_TEXT) == []
    for link in page.locator("a").all():
        assert page.locator(link.get_attribute("href")).count() == 1


@pytest.mark.parametrize("results", [made_up.audit, made_up.study, made_up.systems])
def test_each_finding_links_to_its_own_evidence_by_name(show, results):
    page = show(results().report())
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = false)")
    for finding in page.locator("article").all():
        link = finding.get_by_role("link")
        assert link.evaluate("a => getComputedStyle(a).textDecorationLine") == "underline"
        link.click()
        target = page.locator(":target")
        assert 0 <= target.bounding_box()["y"] + 1 < page.viewport_size["height"]
        heading = target.evaluate("t => (t.matches('span') ? t.parentElement : t).textContent")
        assert link.inner_text().removeprefix("See: ") in heading
        assert target.evaluate("t => t.tagName") != "SECTION"


@pytest.mark.parametrize("results", [made_up.audit, made_up.study, made_up.systems])
def test_the_first_screen_of_a_phone_says_what_to_do(show, results):
    page = show(results().report())
    page.set_viewport_size({"width": 390, "height": 844})
    box = page.locator("#answer div", has_text="What next?").bounding_box()
    assert box["y"] + box["height"] <= 844


def test_many_groups_and_segments_make_a_short_page_that_leads_with_the_gaps(show):
    page = show(made_up.many().report())
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = false)")
    rates, stores = (
        page.locator("figure", has_text=title).locator("tbody th:visible").all_inner_texts()
        for title in ("Selection rate by origin", "The gap in each segment, by sex")
    )
    assert len(rates) <= 5
    assert any(name.startswith(made_up.ORIGINS[17]) for name in rates)
    assert stores[0].startswith("Store 33")
    assert page.evaluate("document.documentElement.scrollHeight") < 7000
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4, within its margins
    names = page.locator("figure", has_text="Selection rate by origin").locator("tbody th:visible")
    assert names.count() == len(made_up.ORIGINS)
    assert max(name.bounding_box()["height"] for name in names.all()) < 30  # one line each
    assert page.evaluate(CROWDED_TEXT) == []


def test_names_are_shown_as_people_write_them(show):
    persian, hebrew = "می\u200cخواهم", "נשים"
    groups = ("M", persian, hebrew, "New\xa0York", "山田\u3000太郎")
    data = {"protected": {"sex": {}, "age": {"cuts": [21, 23]}}, "outcome": {"column": "pay"}}
    results = evenhand.audit(made_up.table(groups=groups), {"data": data})
    page = show(results.report())
    for text in (page.text_content("#gap"), str(results)):
        assert all(group in text for group in groups)
    # The name stays to the left of the ampersand, and the band of ages to its right.
    lefts = (
        page.locator("#gap th", has_text=hebrew)
        .filter(has_text="21 to under 23")
        .first.evaluate(
            """(cell, parts) => parts.map(part => {
          cell.style.whiteSpace = 'nowrap';
          const range = new Range(), text = cell.firstChild, at = text.data.indexOf(part);
          range.setStart(text, at); range.setEnd(text, at + part.length);
          return range.getBoundingClientRect().left;
        })""",
            [hebrew, "&", "21", "under"],
        )
    )
    assert lefts == sorted(lefts)


@pytest.mark.parametrize(
    "media",
    [
        {"color_scheme": "dark"},
        {"color_scheme": "dark", "forced_colors": "active"},
        {"forced_colors": "active"},
    ],
)
def test_whiskers_and_labels_stand_out_from_the_page(show, media):
    page = show(made_up.study().report())
    page.emulate_media(**media)

    def lightness(selector, part):
        colour = page.locator(selector).first.evaluate(f"e => getComputedStyle(e).{part}")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 765

    paper = lightness("svg[role=img] > rect", "fill")
    assert (paper < 0.2) == ("color_scheme" in media)
    assert abs(lightness(".plot line[stroke-width='1.5']", "stroke") - paper) > 0.7
    assert abs(lightness("svg[role=img] > text", "fill") - paper) > 0.5
