import cv2
import numpy as np
import pytest
from pictures import RED, disc_mask, discs, overlap

import salplug

IMAGE = discs((150, 110, 50, RED))


@pytest.fixture(scope="module")
def detector():
    return salplug.create()


def test_a_program_for_opencv_runs_with_either_detector(detector):
    for each in (cv2.saliency.StaticSaliencyFineGrained_create(), detector):
        ok, saliency = each.computeSaliency(image=IMAGE)
        assert ok is True
        assert (saliency.dtype, saliency.shape) == (np.float32, (240, 320))
        ok, mask = each.computeBinaryMap(_saliencyMap=saliency)
        assert ok is True
        assert mask.dtype == np.uint8
        assert set(np.unique(mask)) == {0, 255}
    assert overlap(mask, disc_mask(150, 110, 50)) > 0.9
    assert np.array_equal(mask, detector.detect(IMAGE).mask)


def test_output_arrays_are_filled_and_a_umat_stays_one(detector):
    saliency, mask = np.zeros((240, 320), np.float32), np.zeros((240, 320), np.uint8)
    assert detector.computeSaliency(IMAGE, saliency)[1] is saliency
    assert detector.computeBinaryMap(saliency, mask)[1] is mask
    assert mask[110, 150] == 255
    assert np.array_equal(detector.computeSaliency(cv2.UMat(IMAGE))[1].get(), saliency)


@pytest.mark.parametrize("nothing", [None, np.zeros((0, 0, 3), np.uint8), np.array([])])
def test_no_image_is_no_success(detector, nothing):
    assert detector.computeSaliency(nothing) == (False, None)
    assert detector.computeBinaryMap(nothing) == (False, None)


def read_only(image):
    image = image.copy()
    image.flags.writeable = False
    return image


@pytest.mark.parametrize(
    "form",
    [
        lambda image: image.astype(np.uint16) * 257,
        lambda image: (image.astype(np.uint16) * 257).astype(">u2"),
        lambda image: image / 255,
        lambda image: (image / 255).astype(np.float16),
        lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2BGRA),
        lambda image: image[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
        lambda image: np.repeat(image, 2, 1)[:, ::2],
        np.asfortranarray,
        read_only,
    ],
)
def test_every_form_of_an_image_gives_the_same_map(detector, form):
    given = form(IMAGE)
    before = given.copy()
    assert np.array_equal(detector.computeSaliency(given)[1], detector.computeSaliency(IMAGE)[1])
    assert np.array_equal(given, before)


def test_colours_under_transparency_change_nothing(detector):
    a = np.dstack([IMAGE, disc_mask(150, 110, 60)])
    b = a.copy()
    b[a[..., 3] == 0, :3] = (0, 255, 0)
    assert np.array_equal(detector.detect(a).saliency, detector.detect(b).saliency)


@pytest.mark.parametrize(
    ("image", "error", "cause"),
    [
        ("photo.jpg", TypeError, "imread"),
        (np.zeros((9, 9), np.int64), TypeError, "int64"),
        (np.zeros((9, 9, 2), np.uint8), ValueError, "channels"),
        (np.zeros(9, np.uint8), ValueError, "H x W"),
        (np.full((9, 9), 255.0), ValueError, "0..1"),
        (np.full((9, 9), np.nan), ValueError, "NaN"),
    ],
)
def test_a_wrong_image_names_its_fault(detector, image, error, cause):
    with pytest.raises(error, match=cause):
        detector.computeSaliency(image)
