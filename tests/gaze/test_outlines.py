import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage.draw import polygon2mask

from salplug import InputError
from salplug.gaze.outlines import Outlines, Regions, polygons, rasterise


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=20), fill=st.nothing()))
def test_any_mask_comes_back_from_its_polygons(mask):
    rings = [np.reshape(polygon, (-1, 2)) for polygon in polygons(mask)]
    np.testing.assert_array_equal(rasterise(rings, mask.shape[::-1]) > 0, mask)


@given(st.integers(0, 1000))
def test_a_polygon_holds_the_pixels_whose_centres_are_inside(seed):
    ring = np.random.default_rng(seed).uniform(-10, 50, (5, 2))
    expected = polygon2mask((30, 40), ring[:, ::-1] - 0.5)
    np.testing.assert_array_equal(rasterise([ring], (40, 30)) > 0, expected)


def test_a_ring_with_an_island_survives_the_file(tmp_path):
    distance = np.hypot(*np.mgrid[-30:30, -40:40])
    mask = ((distance < 25) & (distance > 15) | (distance < 5)) * np.uint8(255)
    outlines = Outlines()
    outlines.add("a.png", (80, 60), {"target": mask})
    (tmp_path / "a.json").write_text(outlines.as_json())
    np.testing.assert_array_equal(
        Regions(tmp_path / "a.json").on("a.png", (80, 60))["target"], mask
    )


def coco(tmp_path, *annotations):
    content = {
        "images": [{"id": 7, "file_name": "stimuli/a.jpg", "width": 40, "height": 30}],
        "categories": [{"id": 1, "name": "face"}],
        "annotations": [{"image_id": 7, "category_id": 1, **each} for each in annotations],
    }
    (tmp_path / "a.json").write_text(json.dumps(content), "utf-8-sig")
    return tmp_path / "a.json"


def test_boxes_of_one_category_are_numbered_and_scaled(tmp_path):
    path = coco(tmp_path, {"bbox": [0, 0, 10, 5]}, {"segmentation": [], "bbox": [20, 20, 3, 3]})
    regions = Regions(path).on("a.png", (80, 60), only=False)
    assert {name: np.count_nonzero(m) for name, m in regions.items()} == {
        "face 1": 200,
        "face 2": 36,
    }
    with pytest.raises(InputError, match="aspect ratios differ"):
        Regions(path).on("a.png", (60, 60))
    with pytest.raises(InputError, match=r"has no image 'b\.png', only 'stimuli/a\.jpg'"):
        Regions(path).on("b.png", (80, 60), only=False)


@pytest.mark.parametrize(
    ("annotation", "cause"),
    [
        ({"segmentation": {"counts": "abc"}}, "run-length"),
        ({"segmentation": [[1, 2, 3]]}, "not a list of polygons"),
        ({"segmentation": [[0, 0, 1, 1, 1e300, 2]]}, "not a list of polygons"),
        ({}, "'bbox' is missing"),
        ({"image_id": 8}, "not listed"),
    ],
)
def test_bad_annotations_are_named(tmp_path, annotation, cause):
    with pytest.raises(InputError, match=cause):
        Regions(coco(tmp_path, annotation))
