import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from pictures import BLUE, RED, YELLOW, disc_mask, discs, overlap, photo

import salplug

SPOTS = [(70, 80, 40), (240, 70, 30), (170, 185, 18)]
THREE = discs(*((*spot, colour) for spot, colour in zip(SPOTS, [RED, BLUE, YELLOW], strict=True)))


@pytest.mark.parametrize("recipe", ["objects", "gaze", "sig"])
def test_search_finds_each_object_once_with_its_own_weights(recipe):
    foci = salplug.create(recipe).search(THREE, count=8)
    assert [focus.id for focus in foci] == [1, 2, 3]
    red, blue, _ = found = [max(foci, key=lambda f: f.mask[y, x]) for x, y, _ in SPOTS]
    for focus, spot in zip(found, SPOTS, strict=True):
        assert overlap(focus.mask, disc_mask(*spot)) > 0.7
        assert focus.box == cv2.boundingRect(focus.mask)
    assert max(red.weights, key=red.weights.get) == "red-green"
    assert red.weights["blue-yellow"] < blue.weights["blue-yellow"]


@pytest.mark.parametrize("recipe", ["objects", "classic", "cgvs-it"])
@pytest.mark.parametrize("name", ["astronaut", "rocket"])
def test_foci_never_overlap(recipe, name):
    foci = salplug.create(recipe).search(photo(name), 8)
    assert np.sum([focus.mask > 0 for focus in foci], 0).max() == 1


def test_the_command_prints_foci_and_draws_them(tmp_path):
    salplug.imwrite(tmp_path / "in.png", THREE)
    command = ["-m", "salplug", "search", "in.png", "-n", "2", "-o", "path.png"]
    printed = json.loads(subprocess.check_output([sys.executable, *command], cwd=tmp_path))
    assert printed == [focus.as_dict() for focus in salplug.create().search(THREE, 2)]
    assert salplug.imread(tmp_path / "path.png").shape[0] > 600


@pytest.mark.parametrize("before", [["search"], ["search", "in.png", "-o"], ["demo", "-o"]])
def test_a_url_in_place_of_a_path_is_refused_without_its_password(tmp_path, before):
    command = [sys.executable, "-m", "salplug", *before, "http://me:secret@127.0.0.1/a.png"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert "not a URL" in done.stderr
    assert "secret" not in done.stdout + done.stderr


def blob(*centres):
    values = np.zeros((60, 80), np.float32)
    for x, y, _ in centres:
        values[y // 4, x // 4] = 1000
    return cv2.GaussianBlur(values, (0, 0), 4)


@pytest.mark.parametrize("recipe", ["objects", "classic", "cgvs"])
@pytest.mark.parametrize("chosen", [[0], [1], [2], [0, 2]])
def test_conversion_gives_one_structure_for_each_mode_and_no_other(recipe, chosen):
    result = salplug.convert(THREE, blob(*(SPOTS[n] for n in chosen)), recipe=recipe)
    assert len(result.structures) == len(chosen)
    for x, y, radius in (SPOTS[n] for n in chosen):
        assert overlap(result.labels == result.labels[y, x], disc_mask(x, y, radius)) > 0.7


def test_objects_that_touch_are_shared_out_between_their_modes():
    spots = [(115, 120, 50), (205, 120, 50)]
    result = salplug.convert(discs((*spots[0], RED), (*spots[1], BLUE)), blob(*spots))
    assert len(result.structures) == 2
    for x, y, radius in spots:
        assert overlap(result.labels == result.labels[y, x], disc_mask(x, y, radius)) > 0.85


def test_the_papers_single_gaussian_follows_the_map():
    for spot in SPOTS[:2]:
        (structure,) = salplug.convert(THREE, blob(spot), single=True).structures
        assert overlap(structure.mask, disc_mask(*spot)) > 0.7


def test_fixations_choose_between_two_photos():
    pair = np.hstack([cv2.resize(photo(name), (400, 300)) for name in ("coffee", "astronaut")])
    for centre, other in (((195, 130), np.s_[:, 410:]), ((560, 130), np.s_[:, :390])):
        points = np.random.default_rng(0).normal(centre, 25, (30, 2))
        mask = salplug.convert(pair, points=points).mask
        assert mask[centre[::-1]]
        assert not mask[other].any()


def test_a_map_of_dots_gives_what_its_points_give():
    points = np.random.default_rng(0).normal(SPOTS[0][:2], 12, (30, 2)).astype(int)
    dots = np.zeros(THREE.shape[:2], np.uint8)
    dots[points[:, 1], points[:, 0]] = 255
    a, b = salplug.convert(THREE, dots), salplug.convert(THREE, points=points + 0.5)
    assert a.density == pytest.approx(b.density, abs=0.1)
    assert overlap(a.mask, b.mask) > 0.95


def test_an_empty_map_gives_nothing():
    for result in salplug.convert(THREE, blob()), salplug.convert(THREE, points=[]):
        assert result.structures == []
        assert not result.saliency.any()
