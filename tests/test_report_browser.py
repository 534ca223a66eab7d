"""The report as its readers meet it, in headless Chromium."""

import csv
import os
import shutil
import sys

import pytest
from commands import PREDICT, ROOT, run
from playwright.sync_api import expect, sync_playwright
from report_pages import TRUE_PARAMS, report

from bench.truth import true_mechanism
from model.contest.answers import query_error, read_answers
from model.contest.kit import read_kit
from model.contest.submission import read_forecasts
from model.params import Params, params_text
from model.simulate.kit import write_kit
from model.simulate.worlds import WORLDS, EpisodeCounts

PAGE_OVERFLOWS = "document.documentElement.scrollWidth > innerWidth"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        assert not os.environ.get("CI"), "CI needs Chromium"
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def written(small_kit, tmp_path_factory):
    """A folder with report.html and submission.csv, from the two commands with the same flags."""
    folder = tmp_path_factory.mktemp("report")
    (folder / "params.json").write_text(params_text(TRUE_PARAMS))
    flags = "--data", small_kit, "--split", "validation", "--no-refit"
    flags += "--params", folder / "params.json"
    run(*PREDICT, *flags, "--out", folder / "submission.csv")
    run(sys.executable, "-m", "model", "report", *flags, "--out", folder / "report.html", cwd=ROOT)
    return folder


@pytest.fixture
def visit(browser, written, tmp_path):
    """Opens a page. Any console message, error or request for another file fails the test."""
    page, faults = browser.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request))

    def open_page(html=None, fragment=""):
        path = written / "report.html"
        if html:
            (path := tmp_path / "other.html").write_text(html, encoding="utf-8")
        page.goto(path.as_uri() + fragment)
        return page

    yield open_page
    page.close()
    assert faults == []


def listed(page):
    return page.locator("#list .id").all_inner_texts()


def test_choosing_an_episode_shows_the_submissions_numbers(visit, written, small_kit):
    page, answers = visit(), read_answers(read_kit(small_kit)).queries
    with (written / "submission.csv").open(newline="") as file:
        _, *rows = csv.reader(file)
    episode_ids = sorted({answer.episode_id for answer in answers.values()})
    assert listed(page) == episode_ids
    for episode_id in episode_ids[::-3]:
        assert episode_id in (written / "report.html").read_text("utf-8")
        page.locator("#list a", has_text=episode_id).click()
        expect(page.locator("#episode h3")).to_have_text(episode_id)
        own = [row for row in rows if answers[row[0]].episode_id == episode_id]
        assert page.locator(".machine code").all_text_contents() == list(map(",".join, own))
        for column, expected in enumerate(
            ([p for row in own for p in row[1:]], [p for row in own for p in answers[row[0]].truth])
        ):
            cells = page.locator(f".forecast tr:not(:last-child) td:nth-child({column + 3})")
            shown = [float(text.strip("<>%")) for text in cells.all_inner_texts()]
            assert shown == pytest.approx([100 * float(p) for p in expected], abs=0.1)


def test_a_worst_query_leads_to_its_machine_and_the_link_can_be_shared(visit):
    page = visit()
    link = page.locator(".worst a").first
    query_id = link.inner_text()
    link.click()
    for _ in ("followed", "opened afresh"):
        expect(page.locator(".machine.chosen code")).to_contain_text(query_id)
        expect(page.locator(".machine.chosen")).to_be_in_viewport()
        page.reload()


def test_a_link_to_no_episode_says_so_as_text(visit):
    page = visit(fragment="#episode=<b>nope</b>")
    expect(page.locator("#episode")).to_have_text("This report has no episode <b>nope</b>.")


def test_searching_and_sorting(visit, written, small_kit):
    page, answers = visit(), read_answers(read_kit(small_kit)).queries
    page.fill("#search", "DRIFT")
    assert listed(page) == sorted(
        {a.episode_id for a in answers.values() if a.condition == "drift"}
    )
    page.fill("#search", query_id := max(answers))
    assert listed(page) == [answers[query_id].episode_id]
    page.fill("#search", "nothing like it")
    expect(page.locator("#found")).to_have_text("Showing 0 of 16")
    page.fill("#search", "")
    errors = dict.fromkeys((answer.episode_id for answer in answers.values()), 0.0)
    for query_id, forecast in read_forecasts(written / "submission.csv").items():
        errors[answers[query_id].episode_id] += query_error(forecast, answers[query_id].truth)
    page.select_option("#sort", "Largest error")
    assert listed(page) == sorted(errors, key=errors.get, reverse=True)
    page.click("#reverse")
    assert listed(page) == sorted(errors, key=errors.get)


def test_the_keyboard_chooses_an_episode_and_reads_its_ticks(visit, small_kit):
    page = visit()
    episode = sorted(read_kit(small_kit).episodes("validation"))[1]
    page.focus("#reverse")
    for key in ("Tab", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator("#episode h3")).to_have_text(episode.episode_id)
    expect(page.locator("#list [aria-current]")).to_be_focused()
    page.focus(".lanes")
    for key in ("Home", "ArrowRight", "Shift+ArrowRight"):
        page.keyboard.press(key)
    spins = [m.spins[11] for m in sorted(episode.machines, key=lambda m: m.machine_id)]
    paid = " ".join(("0", "1", "2", "5", "20", "?")[spin] for spin in spins)
    expect(page.locator(".readout")).to_contain_text(f"Tick 11 · payouts {paid} · hot")


def test_gaps_cover_just_what_is_missing(visit, small_kit):
    episode = next(e for e in read_kit(small_kit).episodes("validation") if e.is_short())
    page = visit(fragment=f"#episode={episode.episode_id}")

    def hatched_share():
        total = "all => all.reduce((sum, each) => sum + each.getBoundingClientRect().width, 0)"
        gaps, tracks = (
            page.locator(s).evaluate_all(total) for s in (".track .gap", ".spins .track")
        )
        return gaps / tracks

    missing = 1 - episode.seen_spins() / (8 * episode.cutoff)
    assert hatched_share() == pytest.approx(missing, abs=0.005)
    page.get_by_role("button", name="Last 64 ticks").click()
    missing = sum(machine.spins[-64:].count(5) for machine in episode.machines) / (8 * 64)
    assert hatched_share() == pytest.approx(missing, abs=0.005)


def test_light_dark_and_a_phones_width(visit):
    page = visit()

    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.click("#theme")
    assert not is_dark()
    for width in (320, 390, 768):
        page.set_viewport_size({"width": width, "height": 800})
        assert not page.evaluate(PAGE_OVERFLOWS)


@pytest.mark.parametrize("name", ["joint", "beta_binomial"])
def test_every_order_works_without_answers(visit, small_kit, name):
    page = visit(report(small_kit, "test", method=name, refit=name != "joint")[0])
    for order in page.locator("#sort option").all_inner_texts():
        page.select_option("#sort", order)
        assert len(listed(page)) == 8
    assert page.locator(".forecast").count() == 8
    assert page.locator(".terms").count() == (8 if name == "joint" else 0)
    assert page.locator(".truth").count() == 0


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("wander", {}),
        ("all-pairs", {"cutoffs": (3, 3)}),
        ("majority", {"machines": 20}),
        ("streaks", {"machines": 1, "cutoffs": (1, 1)}),
    ],
)
def test_other_worlds_draw_whole(visit, tmp_path, name, shape):
    world = WORLDS[name]._replace(episodes=EpisodeCounts(0, 4, 0), **shape)
    page = visit(
        report(write_kit(tmp_path, world, 3), stored=Params("joint", true_mechanism(world), ""))[0]
    )
    page.set_viewport_size({"width": 360, "height": 800})
    assert page.locator(".spins").count() == page.locator(".terms").count() == world.machines
    assert not page.evaluate(PAGE_OVERFLOWS)
    drawn = page.locator("main").inner_html()
    assert not [word for word in ("NaN", "undefined", "Infinity", "None<") if word in drawn]


@pytest.mark.parametrize("queries", ["", "q,e:1,m,novel,0,10\n", "q,e,m,steady,1,0\n"])
def test_a_split_with_nothing_in_its_log(visit, tmp_path, queries):
    (folder := tmp_path / "test").mkdir()
    header = "query_id,episode_id,machine_id,machine_type,signal,cutoff\n"
    (folder / "queries.csv").write_text(header + queries)
    (folder / "history.csv").write_text("episode_id,machine_id,tick,payout\n")
    page = visit(report(folder, "test")[0])
    assert page.locator(".terms").count() == len(queries.splitlines())
    assert "NaN" not in page.locator("main").inner_html()


def test_a_long_list_comes_a_page_at_a_time(visit, tmp_path):
    world = WORLDS["solo"]._replace(episodes=EpisodeCounts(0, 0, 230), cutoffs=(12, 12))
    page = visit(report(write_kit(tmp_path, world, 3), "test")[0])
    assert len(listed(page)) == 200
    page.click("#more")
    assert len(set(listed(page))) == 230
    expect(page.locator("#more")).to_be_hidden()
