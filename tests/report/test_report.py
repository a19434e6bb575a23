import numpy as np
import polars as pl

import millsight
from millsight.report.blocks import Grid, Page, Section
from millsight.report.chart import Chart
from millsight.report.render import render
from tests.jobs.predict.plant import TARGETS, coils

MARKUP = '</script><img src=x onerror=alert(1)><a href="x">{{7*7}}</a> %{y} &amp;'


def show(page, path, html):
    path.write_text(html, encoding="utf-8")
    page.goto(path.as_uri())
    page.locator(".chart:not(.drawn)").first.wait_for(state="detached")


def test_a_report_draws_offline_and_fits_a_phone(page, tmp_path):
    page.set_viewport_size({"width": 400, "height": 800})
    show(page, tmp_path / "report.html", millsight.predict(coils(120), target=TARGETS).html())
    assert page.locator(".answer").inner_text().startswith("The parameters that matter most")
    assert page.locator(".chart .cartesianlayer").count() == page.locator(".chart").count() > 5
    assert page.locator("html").evaluate("root => root.scrollWidth") == 400


def test_users_text_stays_text(page, tmp_path):
    chart = Chart(MARKUP, x=MARKUP).bars([MARKUP, "1010"], [1, np.nan], MARKUP)
    report = Page(MARKUP, [MARKUP], [Section(MARKUP, [MARKUP, Grid([MARKUP], [[MARKUP]]), chart])], {MARKUP: MARKUP})
    show(page, tmp_path / "report.html", render(report))
    for selector in ("h1", "td", ".xtitle", ".ytick", ".legendtext"):
        assert MARKUP in page.locator(selector).all_text_contents()
    assert page.locator("main img, main a").count() == 0


def test_tables_need_no_script():
    html = render(Page("T", ["A"], [Section("S", [Grid(["name", "size"], [["a", 1234.56], ["b", None]])])]))
    assert '<td>a</td><td class="number">1,235</td>' in html
    assert "<script" not in html


def test_times_and_gaps_reach_the_chart():
    times = pl.Series(["2026-03-13 06:00:00", None]).str.to_datetime().to_numpy()
    (trace,) = Chart("T").line(times, np.array([np.inf, 0.1 + 0.2])).figure()["data"]
    assert (trace["x"], trace["y"]) == (["2026-03-13T06:00:00.000", None], [None, 0.3])
