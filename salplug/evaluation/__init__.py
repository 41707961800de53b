"""Scoring saliency maps against object masks and human fixations.

tally = Tally()
for saliency, mask in pairs:
    tally.add(score_objects(saliency, mask))
tally.mean().values["max_f"]

`salplug eval` does this over a folder: `datasets` reads it, `methods` make the maps, `comparison`
scores them, and `report` shows the outcome.
"""

from salplug.evaluation.fixations import score_fixations
from salplug.evaluation.objects import score_objects
from salplug.evaluation.scores import Scores, Tally

__all__ = ["Scores", "Tally", "score_fixations", "score_objects"]
