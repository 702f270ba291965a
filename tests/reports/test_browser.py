import pytest
from axe_playwright_python.sync_playwright import Axe

import reportgen

EDITIONS = ("clinician", "technical")


def opened(browser, path, **options):
    page = browser.new_context(**options).new_page()
    page.requests, page.faults = [], []
    page.on("request", lambda request: page.requests.append(request.url))
    page.on("pageerror", lambda error: page.faults.append(error))
    page.on("console", lambda message: page.faults.append(message.text))
    page.goto(path.as_uri())
    return page


@pytest.mark.parametrize("edition", EDITIONS)
def test_pages_are_accessible_and_make_no_request(browser, saved, edition):
    path = saved("demo") / f"{edition}.html"
    page = opened(browser, path)
    assert [url for url in page.requests if not url.startswith("data:")] == [path.as_uri()]
    assert page.faults == []
    violations = Axe().run(page).response["violations"]
    assert [v["id"] for v in violations if v["impact"] in ("serious", "critical")] == []


@pytest.mark.parametrize("edition", EDITIONS)
@pytest.mark.parametrize("kind", ["demo", "crowded"])
def test_pages_fit_a_phone(browser, saved, kind, edition):
    page = opened(browser, saved(kind) / f"{edition}.html", viewport={"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


@pytest.mark.parametrize("edition", EDITIONS)
def test_the_explorer_works_by_keyboard(browser, saved, edition):
    results = reportgen.load(saved("demo")).results
    page = opened(browser, saved("demo") / f"{edition}.html")
    page.locator(".explorer input").nth(2).focus()
    for key in ("Space", "Tab", "Space"):
        page.keyboard.press(key)
    row = next(r for r in results.subsets.combinations if r.groups == ("history", "examination"))
    cases = round(1000 * results.cohort.events / results.cohort.rows)
    shown = page.locator(".explorer [role=status]").inner_text()
    assert f"Found: {round(cases * row.performance.sensitivity.value)} (" in shown
    assert "relies most on: Body mass index" in shown
    for _ in range(2):
        page.locator(".explorer input:checked").first.press("Space")
    assert page.locator(".explorer [role=status]").inner_text() == "Tick at least one test."


def test_without_script_the_table_serves(browser, saved):
    page = opened(browser, saved("demo") / "clinician.html", java_script_enabled=False)
    assert not page.locator(".explorer").is_visible()
    assert page.get_by_text("Best tests for the cost").is_visible()


def test_charts_give_their_values_on_hover_and_focus(browser, saved):
    page = opened(browser, saved("demo") / "technical.html")
    charts = page.locator(".chart").all()
    assert all(chart.locator("svg title").count() for chart in charts)
    ladder = page.locator(".chart-ladder")
    assert not ladder.locator(".values").is_visible()
    ladder.focus()
    assert "All 10 inputs: AUROC" in ladder.locator(".values").inner_text()
