"""The documented API, used as its page shows."""

import io
import re
from multiprocessing import get_context
from pathlib import Path

import numpy
import pandas
import pytest

import model
from model import HouseEdgeError, Workers
from model.simulate.kit import write_kit
from model.simulate.worlds import EpisodeCounts
from model.version import VERSION

PAGE = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")


def test_the_example_runs(small_world, tmp_path, monkeypatch, capsys):
    blend, notebook, *_ = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    write_kit(Path("demo"), small_world._replace(episodes=EpisodeCounts(8, 12, 0)), 1)
    Path("blend.py").write_text(blend)
    exec(notebook.replace("house_edge", "model"), {})
    printed = capsys.readouterr().out
    assert printed.startswith("Verdict: fits")
    assert re.search(r"main-validation\S+ +1 3 +1\d\d", printed)
    joint, blended = map(float, re.findall(r"([\d.]+) of 60 points", printed))
    assert joint != blended
    assert min(joint, blended) > 57


@pytest.mark.parametrize("name", model.__all__)
def test_every_public_name_exists_and_is_documented(name):
    assert getattr(model, name).__name__ == name
    assert f"`{name}" in PAGE


def test_dir_lists_the_api_and_the_version():
    assert dir(model) == sorted([*model.__all__, "__version__"])
    assert model.__version__ == VERSION


@pytest.fixture(scope="module")
def kit(small_kit):
    return model.read_kit(small_kit)


@pytest.fixture(scope="module")
def episodes(kit):
    return kit.episodes("validation")


@pytest.fixture(scope="module")
def params(episodes):
    return model.fit(episodes, "pooled")


@pytest.fixture(scope="module")
def forecasts(episodes, params):
    return model.forecast(episodes, params)


def test_an_episode_prints_on_one_short_line(episodes):
    assert re.fullmatch(r"<Episode '\S+': 8 machines, [\d,]+ spins, cutoff \d+>", repr(episodes[0]))


def test_any_iterable_of_episodes_will_do(episodes, params, forecasts):
    assert model.fit(iter(episodes), "pooled") == params
    assert model.forecast(iter(episodes), params) == forecasts
    assert model.forecast(episodes[0], params) == model.forecast(episodes[:1], params)


def test_workers_may_be_a_number(kit, episodes, params, forecasts):
    assert model.fit(episodes, "pooled", workers=2) == params
    assert model.forecast(episodes, params, workers=numpy.int64(2)) == forecasts
    assert model.predict(kit, "validation", params, refit=False, workers=2).forecasts == forecasts


@pytest.mark.parametrize("jobs", [0, -1, 1.5, "2"])
def test_a_senseless_number_of_workers_is_refused(jobs):
    with pytest.raises(HouseEdgeError, match="a whole number of 1 or more"):
        Workers(jobs)


def _power():
    with Workers(2) as workers:
        return workers.start(pow, 2, 10)()


def test_workers_inside_a_pool_do_the_work_themselves():
    with get_context("spawn").Pool(1) as pool:
        assert pool.apply(_power) == 1024


def test_what_is_not_episodes_parameters_or_a_kit_is_refused(kit, episodes, params, forecasts):
    for wrong in (pandas.DataFrame({"tick": [0]}), kit, "kit.zip", None):
        with pytest.raises(HouseEdgeError, match="read_tables"):
            model.fit(wrong)
        with pytest.raises(HouseEdgeError, match="read_tables"):
            model.forecast(wrong, params)
    with pytest.raises(HouseEdgeError, match="read_params"):
        model.forecast(episodes, "params.json")
    with pytest.raises(HouseEdgeError, match="read_kit"):
        model.predict("kit.zip", "test", None)
    with pytest.raises(HouseEdgeError, match="read_kit"):
        model.read_answers("kit.zip")
    with pytest.raises(HouseEdgeError, match="read_answers"):
        model.score(kit, forecasts)


def test_query_ids_that_collide_are_refused(episodes, params):
    with pytest.raises(HouseEdgeError, match="2 machines share the query ID"):
        model.forecast([*episodes, episodes[3]], params)


@pytest.mark.parametrize(
    "row",
    [
        (0, 0, 0, 0, 0),
        (1.5, -0.5, 0, 0, 0),
        (1, 0, float("nan"), 0, 0),
        (float("inf"), 0, 0, 0, 0),
        (0.5, 0.5),
        "10000",
        None,
    ],
)
def test_only_probabilities_are_scored(kit, forecasts, row):
    query_id = max(forecasts)
    with pytest.raises(HouseEdgeError, match=f"{query_id}: found .* expected five shares of 1"):
        model.score(model.read_answers(kit), forecasts | {query_id: row})


def test_forecasts_may_be_arrays_or_a_table(kit, forecasts):
    answers = model.read_answers(kit)
    points = pytest.approx(model.score(answers, forecasts).technical_points)
    arrays = {key: numpy.array(row, dtype="float32") for key, row in forecasts.items()}
    frame = pandas.read_csv(io.StringIO(model.submission_text(forecasts)))
    for given in (arrays, frame, frame.to_dict("list"), frame.to_dict("records")):
        assert model.score(answers, given).technical_points == points
    assert model.submission_text(frame).count("\n") == 1 + len(forecasts)
    frame.loc[2, "p_0"] = None
    with pytest.raises(HouseEdgeError, match="the forecasts, row 2: p_0 is empty"):
        model.score(answers, frame)


def test_results_make_data_frames(kit, params, forecasts):
    result = model.score(model.read_answers(kit), forecasts)
    by_condition = pandas.DataFrame(result).set_index("condition")
    assert by_condition.loss_ratio["drift"] == result.by_condition["drift"].loss_ratio
    assert by_condition.queries.sum() == len(forecasts)
    targets = pandas.read_csv(kit.file("validation", "targets.csv").path)
    answers = pandas.DataFrame(model.read_answers(kit))
    pandas.testing.assert_frame_equal(answers.drop(columns="condition"), targets, atol=1e-8)
    query_id = min(forecasts)
    assert tuple(pandas.DataFrame(forecasts)[query_id]) == forecasts[query_id]
    rows = pandas.DataFrame(forecasts.rows())
    assert model.submission_text(rows) == model.submission_text(forecasts)
    assert pandas.DataFrame(model.predict(kit, "validation", params, refit=False)).equals(rows)
