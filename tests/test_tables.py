"""Tables in memory give what their files give, errors included."""

import io
from types import SimpleNamespace

import numpy
import pandas
import pytest
from kit_files import TEXTS, write_kit

from model import HouseEdgeError, fit, forecast, read_kit, read_tables


def frames(changes=()):
    texts = TEXTS | dict(changes)
    return [pandas.read_csv(io.StringIO(texts[name])) for name in ("history.csv", "queries.csv")]


class OtherFrame(SimpleNamespace):
    """A frame that, like those of Polars, has columns but no `items`."""

    def __getitem__(self, label):
        return self.frame[label].tolist()


FORMS = {
    "frame": lambda frame: frame,
    "nullable": lambda frame: frame.convert_dtypes(),
    "categories": lambda frame: frame.astype("category"),
    "floats": lambda frame: frame.astype(dict.fromkeys(frame.select_dtypes("number"), "float32")),
    "reversed": lambda frame: frame.iloc[::-1, ::-1],
    "titled, with notes": lambda frame: frame.rename(columns=str.title).assign(note=pandas.NA),
    "lists": lambda frame: frame.to_dict("list"),
    "by row label": lambda frame: frame.to_dict(),
    "arrays": lambda frame: {label: frame[label].to_numpy() for label in frame},
    "NumPy numbers": lambda frame: {label: [*frame[label].to_numpy()] for label in frame},
    "rows": lambda frame: frame.to_dict("records"),
    "generated rows": lambda frame: iter(frame.to_dict("records")),
    "other frame": lambda frame: OtherFrame(columns=[*frame], frame=frame),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_table_reads_as_the_files_do(tmp_path, form):
    assert read_tables(*map(form, frames())) == read_kit(write_kit(tmp_path)).episodes("validation")


@pytest.mark.parametrize(
    ("name", "old", "new", "row"),
    [
        ("history", "e1,m1,2,0", "e1,m1,2,3", 2),
        ("history", "e1,m1,0,0", "e1,m1,0,", 0),
        ("history", "e1,m2,3,2", "e1,m2,2.5,2", 5),
        ("history", "e2,m1,2,1", "e2,m9,2,1", 8),
        ("history", "e2,m1,2,1", "e2,m1,1,1", 8),
        ("queries", "jackpot,-1", ",-1", 1),
        ("queries", "jackpot,-1", "jackpot,2", 1),
    ],
)
def test_a_fault_gets_the_files_message_and_its_row(tmp_path, name, old, new, row):
    changes = {f"{name}.csv": TEXTS[f"{name}.csv"].replace(old, new)}
    with pytest.raises(HouseEdgeError) as on_disk:
        read_kit(write_kit(tmp_path, changes)).episodes("validation")
    with pytest.raises(HouseEdgeError) as in_memory:
        read_tables(*frames(changes))
    _, problem = str(on_disk.value).split(f"line {row + 2}: ")
    assert str(in_memory.value) == f"{name}, row {row}: {problem}"


def test_what_is_no_table_is_refused():
    history, _ = frames()
    cases = [
        (history.drop(columns="tick"), "history: no column tick in the header"),
        (history.assign(Tick=0), "the column tick twice"),
        (history.to_dict("list") | {"payout": [0]}, "found 1 values of payout, expected 9"),
        (history.to_dict("records")[0], "episode_id is a single value"),
        (history.to_numpy(), "found rows of ndarray, expected a data frame"),
        (None, "found NoneType, expected a data frame"),
        ([], "no spins"),
    ]
    for table, message in cases:
        with pytest.raises(HouseEdgeError, match=message):
            read_tables(table)


def test_numbers_as_ids_match_whatever_their_type():
    history = {"episode_id": [1.0], "machine_id": [numpy.int8(7)], "tick": [0], "payout": [20]}
    query = {"query_id": 0, "episode_id": 1, "machine_id": "7", "machine_type": "a"}
    (episode,) = read_tables(history, [query | {"signal": 0, "cutoff": 1}])
    assert episode.machines[0][:5] == ("0", "7", "a", 0, bytes([4]))


def test_a_loop_can_add_spins_and_forecast_again():
    rows, chances = [], []
    params = fit(read_tables(*frames()), "empirical")
    for tick in range(3):
        rows.append({"episode_id": "e", "machine_id": "m", "tick": tick, "payout": 20})
        chances.append(forecast(read_tables(rows), params)["e:m"][-1])
    assert chances[0] < chances[1] < chances[2]
