"""Repeats the experiments of the CGVS paper: python demos/papers.py DATA

DATA holds ecssd/ and asd/, with images/ and masks/, and osie/, with images/ and fixations/.
"""

import sys
from pathlib import Path

import numpy as np

import salplug
from salplug.evaluation import Tally, score_fixations, score_objects

DATA = Path(sys.argv[1])


def scores(dataset: str, recipe: object, *measures: str) -> list[float]:
    detector, tally = salplug.create(recipe), Tally()
    for path in sorted((DATA / dataset / "images").iterdir()):
        saliency = detector.detect(salplug.imread(path)).saliency
        if dataset == "osie":
            table = DATA / dataset / "fixations" / f"{path.stem}.csv"
            points = np.loadtxt(table, delimiter=",", skiprows=1, usecols=(2, 3))
            tally.add(score_fixations(saliency, points))
        else:
            mask = salplug.imread(DATA / dataset / "masks" / f"{path.stem}.png")[..., 0]
            tally.add(score_objects(saliency, mask))
    return [tally.mean().values[name] for name in measures]


def heading(*titles: str) -> None:
    print("\n|", " | ".join(titles), "|\n|---" + "|--:" * (len(titles) - 1) + "|")


def row(title: object, values: list[float]) -> None:
    print(f"| {title} |", " | ".join(f"{value:.3f}" for value in values), "|", flush=True)


heading("Passes", "OSIE AUC", "ECSSD max F", "weighted F", "ASD max F", "weighted F")
for passes in range(5):
    fusion = {"name": "bayes", "passes": passes} if passes else "none"
    recipe = {"priors": ["edge-layout", "center"], "fusion": fusion}
    objects = [v for name in ("ecssd", "asd") for v in scores(name, recipe, "max_f", "weighted_f")]
    row(passes or "the prior", scores("osie", recipe, "auc_judd") + objects)

heading("Share of the short side", *(f"1/{part}" for part in range(2, 7)))
for title, option in (("disc radius", "radius"), ("centre width", "sigma")):
    results = []
    for part in range(2, 7):
        layout, centre = {"name": "edge-layout"}, {"name": "center"}
        (layout if option == "radius" else centre)[option] = 1 / part
        results += scores("asd", {"priors": [layout, centre]}, "weighted_f")
    row(f"ASD weighted F by {title}", results)

heading("ECSSD", "max F, raw", "weighted F", "max F, converted", "weighted F")
for model in ("it", "gb", "sig"):
    both = (scores("ecssd", name, "max_f", "weighted_f") for name in (model, f"cgvs-{model}"))
    row(f"`{model}`", [value for values in both for value in values])
