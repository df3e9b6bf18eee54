"""Decides from its sightings whether a run's target is there."""

from dataclasses import dataclass

from sotlab.methods.ensemble.fusion import Sighting

_USUAL_RATE = 0.2


@dataclass
class Presence:
    """conf/tracker/default.yaml explains the thresholds."""

    least_score: float
    clear_score: float
    back_nearby: float
    back_elsewhere: float
    found_above: float
    usual: float = 1.0
    """The filters' running mean response to the target. It is low for one that changes fast."""
    is_absent: bool = False

    def sees(self, sighting: Sighting) -> bool:
        """Judge a sighting in the run's own crop."""
        may_pass = not self.is_absent or self._is_back(sighting, self.back_nearby)
        return may_pass and sighting.score >= self.least_score

    def finds(self, sighting: Sighting) -> bool:
        """Judge a sighting elsewhere in the frame."""
        is_back = self._is_back(sighting, self.back_elsewhere)
        return is_back and sighting.confidence >= self.found_above

    def is_clear(self, sighting: Sighting) -> bool:
        return sighting.score >= self.clear_score

    def learn(self, sighting: Sighting) -> None:
        self.usual += _USUAL_RATE * (sighting.response - self.usual)

    def _is_back(self, sighting: Sighting, share: float) -> bool:
        """Ask the filters too, since the head alone takes a look-alike for the target."""
        return self.is_clear(sighting) and sighting.response >= share * self.usual
