"""A default fit on twists of kinds that the forecaster was not built for."""

from model.simulate.worlds import ADAPTATION

from .seen import SEEN
from .twists import parse_arguments, print_trials

if __name__ == "__main__":
    arguments = parse_arguments(__doc__, SEEN)
    print_trials("Unforeseen twists", arguments, lambda name: (ADAPTATION, SEEN[name]))
