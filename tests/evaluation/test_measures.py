"""The measures against recorded scores, and against their formulas written out pixel by pixel."""

import csv

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from salplug.evaluation import Tally, score_fixations, score_objects
from salplug.evaluation.flicker import Flicker

seeds = st.integers(0, 10_000)


def smooth_map(seed, shape=(30, 40)):
    values = ndimage.gaussian_filter(np.random.default_rng(seed).random(shape), 3)
    return np.uint8(20 + 200 * (values - values.min()) / np.ptp(values))


def test_object_measures_match_pysodmetrics(data):
    with (data / "reference/scores.csv").open() as file:
        for row in csv.DictReader(file):
            stem = row.pop("stem")
            saliency = cv2.imread(data / f"reference/cgvs/{stem}.png", cv2.IMREAD_GRAYSCALE)
            mask = cv2.imread(data / f"ecssd/masks/{stem}.png", cv2.IMREAD_GRAYSCALE)
            values = score_objects(saliency, mask).values
            for name, recorded in row.items():
                assert values[name] == pytest.approx(float(recorded), abs=1e-6), (stem, name)


@given(seeds, st.integers(0, 255))
def test_threshold_measures_follow_their_formulas(seed, threshold):
    levels, truth = smooth_map(seed), smooth_map(seed + 1) > 120
    p = levels / 255
    p = (p - p.min()) / (p.max() - p.min())
    found = np.floor(255 * p) >= threshold
    precision, recall = truth[found].mean(), found[truth].mean()
    a, b = found - found.mean(), truth - truth.mean()
    scores = score_objects(levels, truth)
    assert {name: curve[255 - threshold] for name, curve in scores.curves.items()} == pytest.approx(
        {
            "precision": precision,
            "recall": recall,
            "false_positive_rate": found[~truth].mean(),
            "f": 1.3 * precision * recall / (0.3 * precision + recall) if recall else 0,
            "e_measure": ((1 + 2 * a * b / (a * a + b * b)) ** 2 / 4).sum() / (p.size - 1),
        }
    )
    assert scores.values["mae"] == pytest.approx(np.abs(p - truth).mean())


@given(seeds)
def test_weighted_f_follows_its_formula(seed):
    levels, truth = smooth_map(seed), smooth_map(seed + 1) > 190
    error = np.abs((levels - levels.min()) / np.ptp(levels) - truth)
    distance, nearest = ndimage.distance_transform_edt(~truth, return_indices=True)
    blurred = ndimage.gaussian_filter(error[tuple(nearest)], 5, mode="constant", radius=3)
    hits = truth.sum() - np.minimum(error, blurred)[truth].sum()
    alarms = (error * (2 - 0.5 ** (distance / 5)))[~truth].sum()
    expected = 2 * hits / (hits + alarms + truth.sum())
    assert score_objects(levels, truth).values["weighted_f"] == pytest.approx(expected, abs=1e-5)


def test_masks_may_be_booleans_labels_or_grey():
    levels, truth = smooth_map(0), smooth_map(1) > 120
    expected = score_objects(levels, truth).values
    for mask in np.uint8(truth), np.uint8(truth) * 255, np.float32(truth):
        assert score_objects(levels / 255, mask).values == expected


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (20, 20)])
@pytest.mark.parametrize("level", [0, 51, 255])
@pytest.mark.parametrize("truth", [False, True])
def test_constant_maps_and_masks(shape, level, truth):
    values = score_objects(np.full(shape, level, np.uint8), np.full(shape, truth)).values
    assert np.isfinite(list(values.values())).all()
    assert values["mae"] == pytest.approx(abs(level / 255 - truth))
    assert values["s_measure"] == pytest.approx(1 - values["mae"])


def test_max_f_is_the_peak_of_the_mean_curve():
    ramp, tally = np.arange(256, dtype=np.uint8)[None], Tally()
    for cut in 50, 200:
        scores = score_objects(ramp, ramp >= cut)
        assert scores.values["max_f"] > 0.99
        tally.add(scores)
    assert tally.mean().values["max_f"] == tally.mean().curves["f"].max() < 0.9


def literal_auc_judd(saliency, fixated, random):
    jittered = saliency + random.random(saliency.shape) * 1e-7
    thresholds = np.sort(jittered[fixated])[::-1]
    hits = [(jittered[fixated] >= t).mean() for t in thresholds]
    alarms = [(jittered[~fixated] >= t).mean() for t in thresholds]
    return np.trapezoid([0, *hits, 1], [0, *alarms, 1])


@given(seeds)
def test_fixation_measures_follow_their_formulas(seed):
    random = np.random.default_rng(seed)
    levels = smooth_map(seed) // 16
    points, elsewhere = random.random((2, 25, 2)) * (40, 30)
    counts = np.histogram2d(*points.T[::-1], (30, 40), [(0, 30), (0, 40)])[0]
    q = ndimage.gaussian_filter(counts, 2, mode="constant")
    p, q = levels / levels.sum(), q / q.sum()
    here, there = (levels[tuple(xy.astype(int).T[::-1])] for xy in (points, elsewhere))
    values = score_fixations(levels, points, elsewhere=elsewhere, sigma=2).values

    jittered = np.mean([literal_auc_judd(levels, counts > 0, random) for _ in range(20)])
    assert values.pop("auc_judd") == pytest.approx(jittered, abs=0.005)
    assert values == pytest.approx(
        {
            "nss": ((p - p.mean()) / p.std())[counts > 0].mean(),
            "cc": np.corrcoef(p.ravel(), q.ravel())[0, 1],
            "sim": np.minimum(p, q).sum(),
            "kl": (q * np.log(2.2e-16 + q / (p + 2.2e-16))).sum(),
            "shuffled_auc": (np.sign(here[:, None].astype(int) - there).mean() + 1) / 2,
        },
        abs=1e-4,
    )


def test_a_blank_map_predicts_fixations_by_chance():
    points = np.random.default_rng(0).random((200, 2)) * 100
    values = score_fixations(np.zeros((100, 100)), points, elsewhere=points[::2]).values
    chance = {"auc_judd": 0.5, "shuffled_auc": 0.5, "nss": 0, "cc": 0}
    assert {name: values[name] for name in chance} == pytest.approx(chance, abs=0.01)


def test_a_mask_that_moves_with_the_picture_does_not_flicker():
    texture = cv2.cvtColor(smooth_map(0, (180, 400)), cv2.COLOR_GRAY2BGR)
    mask = np.zeros((180, 400), np.uint8)
    mask[60:120, 150:230] = 255
    flicker = Flicker()
    for index in range(3):
        window = np.s_[:, 6 * index : 6 * index + 320]
        flicker.advance(texture[window])
        moving = flicker.change("moving", mask[window])
        lagging = flicker.change("lagging", mask[:, :320])
        blinking = flicker.change("blinking", mask[window] * (index % 2))
    assert moving < 0.001
    assert lagging == pytest.approx(2 * 6 * 60 / (320 * 180), rel=0.1)
    assert blinking == pytest.approx(80 * 60 / (320 * 180), rel=0.05)
