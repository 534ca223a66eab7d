"""The report as its readers meet it, in headless Chromium. FIREFOX=path/to/firefox uses that."""

import csv
import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from report_pages import CHAIN, SEVERAL, TINY, TRUE_PARAMS, report, shared_report, twisted

from model.cli import main
from model.contest.answers import query_error, read_answers
from model.contest.kit import read_kit
from model.contest.submission import read_forecasts
from model.mechanism import Effect, Mechanism
from model.params import Params, params_text
from model.simulate.kit import write_kit
from model.simulate.worlds import WORLDS, EpisodeCounts

FIREFOX = os.environ.get("FIREFOX")
WIDE_FONT = 'body { font-family: "DejaVu Sans", Verdana, sans-serif; }'
LAYOUT_FAULTS = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const isClipped = (element) => element.scrollWidth > element.clientWidth;
  const overprints = (label) => {
    const [own, next] = [label, label.nextSibling].map((each) => each.getBoundingClientRect());
    return own.right > next.left;
  };
  return [
    ...all("html, .scroll, .card").filter(isClipped),
    ...all(".x-tick:has(+ .x-tick), .time .track small:has(+ small)").filter(overprints),
  ].map((element) => element.textContent.slice(0, 40));
}"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not (chromium or FIREFOX):
        assert not os.environ.get("CI"), "CI needs Chromium"
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        if FIREFOX:
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=FIREFOX)
        else:
            yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def written(small_kit, tmp_path_factory):
    """A folder with report.html and submission.csv, from the two commands with the same flags."""
    folder = tmp_path_factory.mktemp("report")
    (folder / "params.json").write_text(params_text(TRUE_PARAMS))
    flags = "--data", small_kit, "--split", "validation", "--no-refit", "--jobs", 1
    flags += "--params", folder / "params.json"
    for command, name in (("predict", "submission.csv"), ("report", "report.html")):
        assert main([command, *map(str, flags), "--out", str(folder / name)]) == 0
    return folder


@pytest.fixture(scope="module")
def refitted(adaptation_kit):
    """A page with every card."""
    return shared_report(adaptation_kit, refit=True)[0]


@pytest.fixture(scope="module")
def unanswered(small_kit):
    return shared_report(small_kit, "test")[0]


@pytest.fixture(scope="module")
def tab(browser):
    """One page for all the tests, as each new one starts a process; and what goes wrong in it."""
    page, faults = browser.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request))
    return page, faults


@pytest.fixture
def visit(tab, written, tmp_path):
    """Opens a page. Any console message, error or request for another file fails the test."""
    page, faults = tab

    def open_page(html=None, fragment=""):
        path = tmp_path / "report.html"  # a new address, so that no test inherits a position
        path.write_bytes(html.encode() if html else (written / "report.html").read_bytes())
        page.goto(path.as_uri() + fragment)
        return page

    faults.clear()
    page.set_viewport_size({"width": 1280, "height": 800})
    yield open_page
    page.evaluate("localStorage.clear()")
    assert faults == []


def listed(page):
    return page.locator("#list .id").all_inner_texts()


def is_dark(page):
    colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
    return int(colour.removeprefix("rgb(").split(",")[0]) < 128


def episode_with(condition, splits):
    return next(each for each in splits["validation"] if each.condition == condition)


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
    expect(page.locator("#found")).to_have_text("Showing 0 of 0 found")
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


@pytest.mark.skipif(bool(FIREFOX), reason="needs an emulated colour scheme")
def test_the_theme_starts_as_the_systems(visit):
    page = visit()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert is_dark(page) == (scheme == "dark")
    page.click("#theme")
    assert not is_dark(page)


def test_a_reload_keeps_the_chosen_theme(visit):
    page = visit()
    for _ in range(2):
        was_dark = is_dark(page)
        page.click("#theme")
        page.reload()
        assert is_dark(page) != was_dark


@pytest.mark.parametrize("name", ["joint", "beta_binomial"])
def test_every_order_works_without_answers(visit, tmp_path, name):
    kit = write_kit(tmp_path, TINY, 3)
    page = visit(report(kit, "test", method=name, refit=name != "joint")[0])
    for order in page.locator("#sort option").all_inner_texts():
        page.select_option("#sort", order)
        assert len(listed(page)) == 4
    assert page.locator(".forecast").count() == 2
    assert page.locator(".terms").count() == (2 if name == "joint" else 0)
    assert page.locator(".truth").count() == 0


@pytest.mark.parametrize(
    ("name", "twist"),
    [
        ("wander", {"shape": {"machines": 2}}),
        ("all-pairs", {"shape": {"machines": 1, "cutoffs": (3, 3)}}),
        ("majority", {"shape": {"machines": 20, "cutoffs": (20, 20)}}),
        ("streaks", {"shape": {"machines": 1, "cutoffs": (1, 1)}}),
        (
            "several",
            {"effects": (*SEVERAL, Effect("partner", 2, (0.1,))), "shape": {"machines": 3}},
        ),
        ("far", {"shape": {"machines": 2}}),
        ("new-rule", {"chain": CHAIN, "shape": {"machines": 2}}),
    ],
)
def test_other_worlds_draw_whole(visit, tmp_path, name, twist):
    page = visit(twisted(tmp_path, name, **twist))
    page.set_viewport_size({"width": 320, "height": 800})
    machines = twist.get("shape", {}).get("machines", 8)
    assert page.locator(".spins").count() == page.locator(".terms").count() == machines
    assert page.evaluate(LAYOUT_FAULTS) == []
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
    assert "simulated" not in page.inner_text(".lede")
    assert "NaN" not in page.locator("main").inner_html()


def test_a_misfit_is_in_view_at_once_and_leads_to_its_findings(visit, adaptation_kit):
    page = visit(shared_report(adaptation_kit, "test")[0])
    page.add_style_tag(content=WIDE_FONT)
    page.set_viewport_size({"width": 320, "height": 640})
    expect(page.locator("h1 + .verdict .misfit")).to_be_in_viewport(ratio=0.99)
    page.click(".verdict a")
    expect(page.locator(".findings li").first).to_be_in_viewport()
    assert page.locator("#score h3").all_inner_texts() == ["Backtest", "Score on validation"]
    assert page.evaluate(LAYOUT_FAULTS) == []


def test_a_machines_terms_are_named_and_explained(visit, tmp_path):
    terms = visit(
        twisted(tmp_path, "several", SEVERAL, {"cutoffs": (40, 40), "machines": 2})
    ).locator(".terms")
    names = (
        "Base, Rule, Signal, Peers(3), Own win(7), Cycle(9.0), Hot, Offset, Uncertainty, Log-odds"
    )
    assert terms.first.locator("tbody th").all_inner_texts() == names.split(", ")
    expect(terms.first.get_by_title("its own win at lag 7")).to_have_text("Own win(7)")


def test_a_chain_claims_no_condition_or_earlier_rule_that_it_cannot_know(visit, tmp_path):
    page = visit(twisted(tmp_path, "restless", shape={"machines": 2}, chain=CHAIN))
    page.click("#list a:has-text('Changing')")
    assert page.locator(".conditions dt").all_inner_texts() == ["Stable", "Changing"]
    text = page.inner_text("body")
    assert re.search(r"Changed\s+>99%\s+near tick", text)
    assert not re.search("Used to favour|Conditions recognised", text)


def test_an_odd_machine_says_so_and_a_log_cut_short_raises_a_doubt(visit, tmp_path):
    (folder := tmp_path / "test").mkdir()
    header = "query_id,episode_id,machine_id,machine_type,signal,cutoff\n"
    (folder / "queries.csv").write_text(header + "q,e,rich,jackpot,0,90\nr,e,idle,steady,0,90\n")
    spins = "".join(f"e,rich,{tick},20\n" for tick in range(90))
    (folder / "history.csv").write_text("episode_id,machine_id,tick,payout\n" + spins)
    page = visit(report(folder, "test")[0])
    expect(page.locator("[data-query=q]")).to_contain_text("Outside the model")
    assert [page.locator(f"[data-query={query}] .terms").count() for query in "qr"] == [0, 1]
    expect(page.locator(".verdict .doubt")).to_contain_text("history looks cut short")
    expect(page.locator("#score")).to_contain_text("no validation split")


def test_a_long_list_comes_a_page_at_a_time(visit, tmp_path):
    world = WORLDS["solo"]._replace(episodes=EpisodeCounts(0, 0, 230), cutoffs=(12, 12))
    ruleless = Params("joint", Mechanism(world.mechanism.payout_weights), "")  # quick to infer
    page = visit(report(write_kit(tmp_path, world, 3), "test", ruleless)[0])
    assert len(listed(page)) == 200
    expect(page.locator("#found")).to_have_text("Showing 200 of 230")
    page.click("#more")
    expect(page.locator("#found")).to_have_text("Showing 230 of 230")
    assert len(set(listed(page))) == 230
    expect(page.locator("#more")).to_be_hidden()


def test_words_are_explained_where_they_first_appear(visit, refitted):
    page = visit(refitted)
    passages = page.locator(
        ".lede, .figures div, .origin, main header p, main .card"
    ).all_inner_texts()
    for word, meaning in {
        "machine": "slot machine",
        "tick": "spins once a tick",
        "episode": "a group of machines",
        "cutoff": "a tick called the cutoff",
        "forecast": "the chance of each payout",
        "reference": "the contest's baseline",
        "nats": "times as likely",
        "query": "one machine's next spin",
    }.items():
        assert meaning in next(text for text in passages if word in text.lower())
    text = page.inner_text("body")
    assert "The data are simulated" in text
    assert "fitted for this page, on a train split of simulated data" in text
    assert not re.search("in memory|win rule", text)


def test_a_rules_evidence_stands_once(visit, refitted):
    page = visit(refitted)
    expect(page.locator(".rule", has_text=re.compile(r"Evidence[\d,]+ nats"))).to_have_count(3)
    assert page.locator(".heat.kept").all_inner_texts() == ["✓"] * 3


@pytest.mark.parametrize("condition", ["stable", "shared_change"])
def test_a_machine_shows_the_patterns_that_win_now(visit, small_splits, condition):
    simulated, flipped = episode_with(condition, small_splits), condition != "stable"
    page = visit(fragment=f"#episode={simulated.episode.episode_id}")
    for machine, truth in zip(simulated.episode.machines, simulated.truths, strict=True):
        first, other = ("WWorLL", "LWorWL")[:: truth.sign]
        now = f"{other}Used to favour{first}" if flipped else first
        facts = page.locator(f'[data-query="{machine.query_id}"] .at-work')
        expect(facts).to_contain_text(f"Now favours{now}Changed")
    ticks = re.findall(r"all change near tick (\d+)", page.inner_text("#episode header p"))
    assert list(map(int, ticks)) == pytest.approx([truth.flip] * flipped, abs=2)


@pytest.mark.parametrize("start", [".worst a >> nth=1", "nav >> text=Score", "#list a >> nth=5"])
def test_back_returns_to_where_the_reader_was(visit, start):
    page = visit()
    page.click(start)
    before, link = page.inner_text("#episode h3"), page.locator(".worst a").last
    link.evaluate("link => link.scrollIntoView({block: 'center'})")
    link.click()
    expect(page.locator(".chosen")).to_be_in_viewport()
    page.evaluate("history.back()")
    expect(page.locator("#episode h3")).to_have_text(before)
    expect(link).to_be_in_viewport()
    page.evaluate("history.forward()")
    expect(page.locator(".chosen")).to_be_in_viewport()


def test_the_address_and_the_episode_on_show_stay_together(visit):
    page = visit()
    first, second = listed(page)[:2]
    page.click("#list a >> nth=1")
    page.click("nav >> text=Episodes")
    expect(page.locator("#episodes h2")).to_be_in_viewport()
    assert page.evaluate("location.hash") == f"#episode={second}"
    page.evaluate("history.back()")
    expect(page.locator("#episode h3")).to_have_text(first)
    page.evaluate("address => location.hash = address", f"episode={second}")
    expect(page.locator("#episode h3", has_text=second)).to_be_in_viewport()


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (360, 640)])
def test_the_readout_is_in_view_of_the_pointer(visit, width, height):
    page = visit()
    page.set_viewport_size({"width": width, "height": height})
    page.click("#list a")
    page.hover(".spins .track")
    expect(page.locator(".readout", has_text="payouts")).to_be_in_viewport(ratio=0.99)


def test_a_search_without_answers_takes_conditions_as_the_kit_spells_them(visit, unanswered):
    page = visit(unanswered)
    for condition in ("shared_change", "short_history"):
        page.fill("#search", condition)
        found = page.locator("#list a").all_inner_texts()
        assert [condition.replace("_", " ") in text.lower() for text in found] == [True, True]


def test_a_query_that_is_found_leads_to_its_machine(visit, unanswered, small_kit):
    page, episodes = visit(unanswered), read_kit(small_kit).episodes("test")
    for place, follow in enumerate(
        [page.locator("#list a").click, lambda: page.keyboard.press("Enter")]
    ):
        page.fill("#search", query_id := episodes[place].machines[5].query_id)
        follow()
        expect(page.locator(".chosen", has_text=query_id)).to_be_in_viewport()


def test_the_focus_stays_in_view_and_in_place(visit):
    page = visit()
    page.set_viewport_size({"width": 860, "height": 700})
    page.focus("#list a")
    for key in ("ArrowDown", "End", "ArrowUp"):
        page.keyboard.press(key)
        expect(page.locator("#list [aria-current]:focus")).to_be_in_viewport(ratio=0.95)
    page.press("#episode h3 a", "Enter")
    expect(page.locator("#episode h3 a")).to_be_focused()


def test_every_order_has_room_for_its_name(visit):
    page = visit()
    page.add_style_tag(content=WIDE_FONT)
    room = page.locator("#sort").bounding_box()["width"]
    page.add_style_tag(content="#sort { flex: none; width: auto; }")
    assert page.locator("#sort").bounding_box()["width"] <= room


def test_nothing_is_clipped_or_overprinted_at_any_width(visit, refitted):
    page = visit(refitted)
    page.add_style_tag(content=WIDE_FONT)
    page.click("#list a:has-text('Shared change')")
    page.click("summary")
    faults = {}
    for width in (320, 360, 412, 600, 730, 880, 1000, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        faults[width] = page.evaluate(LAYOUT_FAULTS)
    assert not any(faults.values()), faults


@pytest.mark.parametrize("own", [False, True])
def test_no_card_is_empty_or_clipped_for_a_named_method(visit, tmp_path, own):
    (mine := tmp_path / "a_method_of_my_own_with_a_long_name.py").write_text(
        "def fit(episodes): return ['<b>' * 40]\n"
        "def forecast(episode, state): return [[0.2] * 5 for _ in episode.machines]\n"
    )
    kit = write_kit(tmp_path / "kit", TINY, 3)
    page = visit(report(kit, method=mine if own else "experts", refit=True)[0])
    page.set_viewport_size({"width": 320, "height": 800})
    assert page.locator("figure").count() > 4
    assert page.locator("figcaption:only-child").all_inner_texts() == []
    assert ("<b><b>" in page.inner_text(".lines")) == own
    assert page.evaluate(LAYOUT_FAULTS) == []
