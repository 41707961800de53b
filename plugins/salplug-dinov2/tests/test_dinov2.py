import cv2
import numpy as np
import pytest
from salplug_dinov2.backbone import hub_file
from skimage import data

import salplug
import salplug.testing


@pytest.fixture(scope="module")
def folder():
    try:
        return hub_file().parent
    except OSError:
        pytest.skip("the model hub cannot be reached")


def test_the_recipe_keeps_the_contract_and_finds_the_astronaut(folder):
    salplug.testing.check_recipe("dinov2")
    image = cv2.cvtColor(data.astronaut(), cv2.COLOR_RGB2BGR)
    mask = salplug.create("dinov2").detect(image).mask
    assert mask[120, 225] == mask[330, 180] == 255
    assert mask[30, 320] == mask[60, 20] == 0
    named = {"priors": [{"name": "dinov2", "folder": str(folder)}], "fusion": "odds", "size": 320}
    assert np.array_equal(salplug.create(named).detect(image).mask, mask)


def test_a_folder_without_weights_is_named(tmp_path):
    detector = salplug.create({"priors": [{"name": "dinov2", "folder": str(tmp_path)}]})
    with pytest.raises(salplug.PartError, match=r"model\.safetensors"):
        detector.detect(data.astronaut())
