"""Reports to test, and ways to read them without a browser."""

import json
from functools import cache
from html.parser import HTMLParser

from bench.truth import true_mechanism
from model.contest.kit import read_kit
from model.mechanism import AGES, Chain, Effect, Jumps
from model.params import Params
from model.prediction import Detail, predict
from model.report.page import report_html
from model.simulate.kit import write_kit
from model.simulate.worlds import WORLDS, EpisodeCounts
from model.support.workers import SERIAL

TRUE_PARAMS = Params("joint", true_mechanism(WORLDS["main"]), "")
TINY = WORLDS["main"]._replace(episodes=EpisodeCounts(4, 4, 4), cutoffs=(40, 40), machines=2)
CHAIN = Chain(
    starts=(0.01, 0.01, 0.28, 0.5, 0.2),
    arrivals=(0.01, 0.01, 0.28, 0.5, 0.2),
    jumps=(Jumps(reversal=0.006, new_level=0.001, new_rule=0.003),) * 5,
    pace=(2.0,) + (1.0,) * len(AGES),
)
SEVERAL = (
    Effect("cycle", 9.0, (0.6, 0.0)),
    Effect("own_win", 7, (0.5,)),
    Effect("type_strength", "steady", (1.0,)),
    Effect("type_strength", "balanced", (-1.0,)),
)


def report(path, split="validation", stored=TRUE_PARAMS, workers=SERIAL, **options):
    """The page and the prediction behind it. Nothing is refitted unless `options` say so."""
    prediction = predict(
        read_kit(path), split, stored, detail=Detail.DIAGNOSIS, **{"refit": False, **options}
    )
    return report_html(prediction, workers), prediction


shared_report = cache(report)  # for the session's kits, which never change


def twisted(folder, name, effects=(), shape=None, **constants):
    """The page on a few episodes of a world, from its true constants and any that are given."""
    world = WORLDS[name]._replace(episodes=EpisodeCounts(0, 4, 0), **shape or {})
    true = true_mechanism(world)
    mechanism = true._replace(effects=(*true.effects, *effects), **constants)
    return report(write_kit(folder, world, 3), stored=Params("joint", mechanism, ""))[0]


class Page(HTMLParser):
    """A page's elements, its visible text, and the data for its script."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.words = [], []
        self.feed(html)
        self.text = " ".join(self.words)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.cdata_elem not in ("script", "style"):  # newer Pythons count <title> as raw too
            self.words += data.split()
        elif self.elements[-1][1].get("id") == "data":
            self.data = json.loads(data)
