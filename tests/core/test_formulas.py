"""Each fast step against a small, literal version of its formula."""

import cv2
import numpy as np
import pytest
from pictures import photo
from scipy import fft, ndimage
from scipy.sparse import csgraph

import salplug
from salplug import stretch
from salplug.builtin import edges, features
from salplug.builtin.fusions.bayes import bayes
from salplug.builtin.priors import fixation, layout, regions
from salplug.builtin.superpixels import superpixels
from salplug.flow import backward_flow, carried


@pytest.fixture(params=["coffee", "chelsea"])
def frame(request):
    return salplug.Frame(photo(request.param), (96, 64), edges.color_opponent)


def test_edges(frame):
    blue, green, red = np.moveaxis(frame.bgr / 255, 2, 0)
    yellow, scale = (red + green) / 2, 0.02 * 96
    y, x = np.mgrid[-10:11, -10:11]
    responses = []
    for channel in red - 0.6 * green, green - 0.6 * red, blue - 0.6 * yellow, yellow - 0.6 * blue:
        each = []
        for angle in np.arange(8) * np.pi / 8:
            u, v = x * np.cos(angle) + y * np.sin(angle), -x * np.sin(angle) + y * np.cos(angle)
            kernel = -u * np.exp(-(u**2 + 0.25 * v**2) / (2 * scale**2))
            each.append(np.abs(ndimage.convolve(channel, kernel / np.abs(kernel).sum())))
        responses.append(each / np.max(each))
    fast = edges.color_opponent(frame, blur=0, sigma=0.02)
    assert fast.strength == pytest.approx(np.max(responses, (0, 1)), abs=1e-4)
    assert np.mean(np.isclose(fast.orientation, np.max(responses, 0).argmax(0) * np.pi / 8)) > 0.99


def test_half_disc_votes(frame):
    y, x = np.indices(frame.shape)
    strength, orientation = frame.edges
    votes = np.zeros(frame.shape)
    for row, column in np.argwhere(strength >= 0.3):
        dx, dy = np.cos(orientation[row, column]), np.sin(orientation[row, column])
        beside = [[row - dy, row + dy], [column - dx, column + dx]]
        beside = ndimage.map_coordinates(strength, beside, order=1, mode="nearest")
        if strength[row, column] > beside.max():
            disc = np.hypot(x - column, y - row) <= 64 / 3
            side = (x - column) * dx + (y - row) * dy
            votes += max(disc & (side > 0), disc & (side < 0), key=lambda h: strength[h].sum())
    assert np.corrcoef(layout.edge_layout(frame).ravel(), votes.ravel())[0, 1] > 0.97


def test_size_search_weights_and_bayes_rule(frame):
    parts = features.luminance, features.red_green, features.blue_yellow, features.edge_density
    maps = {part.__name__: stretch(part(frame)) for part in parts}
    values = np.array(list(maps.values()))
    prior, weights = layout.center(frame), np.full(4, 0.25)
    for passes in (1, 2):
        levels = np.rint(prior * 255)
        tops = [
            levels >= np.quantile(levels[levels > 0], 1 - share, method="higher")
            for share in np.linspace(0.1, 0.5, 21)
        ]
        bins = np.rint(20 * values).astype(int)
        gaps = [np.abs(bins[:, top].mean(1) - bins[:, ~top].mean(1)) for top in tops]
        best = np.argmax([np.sqrt(weights @ gap**2) for gap in gaps])
        weights = gaps[best] / gaps[best].sum()
        inside, outside = (
            np.prod(
                [
                    (np.bincount(each[where], minlength=21) / where.sum() + 1e-9)[each] ** weight
                    for each, weight in zip(bins, weights, strict=True)
                ],
                0,
            )
            for where in (tops[best], ~tops[best])
        )
        posterior = stretch(prior * inside / (prior * inside + (1 - prior) * outside))
        fast = bayes(frame, layout.center(frame), maps, passes=passes)
        assert list(fast.weights.values()) == pytest.approx(weights, abs=0.01)
        assert np.abs(fast.map - posterior).mean() < 0.005
        prior = ndimage.median_filter(posterior, 7, mode="constant")


def test_graph_based_activation_is_the_walks_resting_place(frame):
    values = stretch(cv2.resize(frame.grey, (16, 12), interpolation=cv2.INTER_AREA))
    cells = np.indices(values.shape).reshape(2, -1)
    near = np.exp(-((cells[:, :, None] - cells[:, None]) ** 2).sum(0) / (2 * 2.0**2))
    ties = np.abs(values.ravel()[:, None] - values.ravel()) * near
    resting = np.linalg.matrix_power(ties / ties.sum(1, keepdims=True), 4096)[0]
    fast = fixation.dissimilarity(values[None], 2.0).ravel()
    assert fast / fast.sum() == pytest.approx(resting, abs=0.03 * resting.max())


def test_signature(frame):
    lab = cv2.cvtColor(frame.bgr, cv2.COLOR_BGR2Lab).astype(float)
    signs = np.sign(fft.dctn(lab, axes=(0, 1), norm="ortho"))
    energy = (fft.idctn(signs, axes=(0, 1), norm="ortho") ** 2).mean(2)
    expected = stretch(ndimage.gaussian_filter(energy, 0.045 * 96, mode="constant"))
    assert fixation.signature(frame, size=96) == pytest.approx(expected, abs=0.03)


def test_gaussian_fit_recovers_a_tilted_gaussian(frame):
    y, x = np.indices(frame.shape) - np.array([30, 55])[:, None, None]
    blob = np.exp(-(x**2 + 1.2 * x * y + 2 * y**2) / 120).astype(np.float32)
    assert layout.gaussian_fit(frame, of=lambda _: blob, sigma=1) == pytest.approx(blob, abs=0.05)


def test_geodesic_distances_are_dijkstras(frame):
    parts = frame.shared(superpixels, count=200)
    steps = np.linalg.norm(parts.mean_lab[:, None] - parts.mean_lab, axis=2)
    costs = np.maximum(steps - 3, 1e-7) * parts.adjacent
    way = csgraph.dijkstra(costs, indices=np.flatnonzero(parts.sides.any(0)), min_only=True)
    assert regions.geodesic(frame) == pytest.approx(parts.painted(stretch(way**0.5)), abs=1e-3)


def test_a_map_is_carried_along_the_flow():
    before = cv2.cvtColor(photo("chelsea"), cv2.COLOR_BGR2GRAY)[::2, ::2].copy()
    now = np.roll(before, (2, -3), (0, 1))
    moved = carried(before, backward_flow(now, before, {}))
    assert cv2.absdiff(moved, now)[10:-10, 10:-10].mean() < 2
