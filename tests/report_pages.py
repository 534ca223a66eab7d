"""Reports to test, and ways to read them without a browser."""

import json
from html.parser import HTMLParser

from bench.truth import true_mechanism
from model.contest.kit import read_kit
from model.params import Params
from model.prediction import predict
from model.report.page import report_html
from model.simulate.worlds import WORLDS
from model.support.workers import SERIAL

TRUE_PARAMS = Params("joint", true_mechanism(WORLDS["main"]), "")


def report(path, split="validation", stored=TRUE_PARAMS, workers=SERIAL, **options):
    """The page and the prediction behind it. Nothing is refitted unless `options` say so."""
    kit = read_kit(path)
    prediction = predict(kit, split, stored, **{"refit": False, **options})
    return report_html(kit, split, prediction, stored, workers), prediction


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
