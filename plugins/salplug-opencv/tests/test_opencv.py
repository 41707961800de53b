import cv2
import numpy as np
import pytest
from skimage import data

import salplug
import salplug.testing


@pytest.mark.parametrize("name", ["spectral-residual", "fine-grained"])
def test_keeps_the_contract(name):
    salplug.testing.check_prior(name)


def test_recipe_gives_opencvs_own_map():
    bgr = cv2.resize(data.coffee()[..., ::-1], (400, 300))
    _, theirs = cv2.saliency.StaticSaliencyFineGrained.create().computeSaliency(bgr)
    ours = salplug.create("fine-grained").detect(bgr).saliency
    np.testing.assert_allclose(ours, salplug.stretch(theirs), atol=1e-4)


def test_gaussian_fit_converts_the_map_to_an_object():
    image = np.full((240, 320, 3), 90, np.uint8)
    truth = cv2.circle(np.zeros((240, 320), np.uint8), (200, 110), 50, 1, -1) > 0
    image[truth] = (60, 200, 240)
    recipe = {"priors": [{"name": "gaussian-fit", "of": "spectral-residual"}]}
    mask = salplug.create(recipe).detect(image).mask > 0
    assert (mask & truth).sum() / (mask | truth).sum() > 0.8
