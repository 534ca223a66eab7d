"""What an entry's parameters were fitted on, and whether the rules on data allow that."""

from contextlib import suppress
from typing import NamedTuple

from ..contest.kit import Metadata
from ..errors import HouseEdgeError
from ..params import Params
from ..prediction import Prediction

FITTING = "fitting `params.json`"
NOT_FITTED = "no fitting"
UNKNOWN = "perhaps fitting, as `params.json` does not record its kit"


class Provenance(NamedTuple):
    """Where an entry's parameters come from, seen from the kit that it is for."""

    params: Params
    metadata: Metadata
    split: str | None  # this kit's split, if the parameters were fitted on its very histories

    def doubts(self) -> list[str]:
        """The ways in which these parameters break the rules on data, or may do so."""
        origin, found = self.params.origin, []
        split = self.split or (origin and origin.split)
        if split not in ("train", None):
            found.append(f"the parameters were fitted on a {split} split; the rules allow train")
        if self.split:
            return found
        if origin and origin.simulated and not self.metadata.simulated:
            found.append("the parameters were fitted on a simulated kit, which the rules forbid")
        if not (origin and origin.round):
            found.append("the parameters do not record their kit, which the rules may forbid")
        return found

    def use(self, split: str) -> str:
        """What this kit's `split` did for the parameters."""
        origin, kit = self.params.origin, self.metadata
        if self.split:
            return FITTING if self.split == split else NOT_FITTED
        if not (origin and origin.round):
            return UNKNOWN
        return FITTING if origin[:3] == (kit.round, kit.season_id, split) else NOT_FITTED

    def reuse(self) -> str:
        origin = self.params.origin
        if self.metadata.round == "main":
            return "This entry is for the main round itself."
        code = "The code, House Edge, serves both rounds."
        if self.split or (origin and origin.round not in ("main", None)):
            return f"{code} `params.json` was not fitted on the main round's data."
        if origin and origin.round:
            return f"{code} `params.json` is a fitted model from a main-round kit: see above."
        return f"{code} No record says whether `params.json` is from the main round."


def trace(prediction: Prediction) -> Provenance:
    """The provenance of the parameters behind a prediction of the kit's test split."""
    kit, params = prediction.kit, prediction.params
    split = "test" if params.is_fitted_on(prediction.episodes) else None
    with suppress(HouseEdgeError):  # pinned parameters need no train split
        split = "train" if params.is_fitted_on(prediction.train or kit.episodes("train")) else split
    return Provenance(params, kit.metadata(), split)
