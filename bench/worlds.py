"""The table of `bench.twists`, for the worlds that have no twist."""

from model.simulate.worlds import TWISTS, WORLDS

from .twists import parse_arguments, print_trials

if __name__ == "__main__":
    print_trials("Worlds", parse_arguments(__doc__, [w for w in WORLDS if w not in TWISTS]))
