"""What holds for every built-in recipe."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pictures import GREEN, RECIPES, RED, disc_mask, discs, overlap, photo, wall

import salplug
from salplug import builtin, testing

every_recipe = pytest.mark.parametrize("recipe", RECIPES)


def empty_scenes():
    shading = np.linspace(70, 170, 640)[None, :, None]
    lens_cap = wall(3, 3, (640, 480))
    hot_pixel = lens_cap.copy()
    hot_pixel[200, 300] = 255
    return {
        "white": wall(255),
        "black": wall(0),
        "lens cap": lens_cap,
        "hot pixel": hot_pixel,
        "noise": wall(120, 4),
        "strong noise": wall(120, 30, (640, 480)),
        "grey noise": wall(120, 10)[..., 0],
        "shading": (wall(20, 3, (640, 480)) + shading).astype(np.uint8),
        "compressed noise": cv2.imdecode(cv2.imencode(".jpg", wall(90, 8), [1, 60])[1], 1),
    }


@every_recipe
def test_an_empty_scene_gives_nothing(recipe):
    detector = salplug.create(recipe)
    for name, image in empty_scenes().items():
        assert detector.detect(image).saliency.max() < 0.05, name
        assert detector.search(image) == [], name
        assert detector.stream().push(image).focus is None, name


@pytest.mark.parametrize("recipe", ["objects", "classic", "cgvs", "boundary-center"])
def test_a_dim_noisy_photo_still_works(recipe):
    bright = discs((300, 220, 110, RED), size=(640, 480))
    dim = (0.12 * bright + wall(10, 2, (640, 480))).astype(np.uint8)
    mask = salplug.create(recipe).detect(dim).mask
    assert overlap(mask, disc_mask(300, 220, 110, (640, 480))) > 0.6


@every_recipe
@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (500, 1), (2, 3), (6000, 8000)])
def test_any_size_works(recipe, shape):
    image = cv2.resize(photo("coffee")[..., 1], shape[::-1], interpolation=cv2.INTER_NEAREST)
    detector = salplug.create(recipe)
    saliency = detector.computeSaliency(image)[1]
    assert saliency.shape == shape
    assert 0 <= saliency.min() <= saliency.max() <= 1
    for focus in detector.search(image, 1):
        assert focus.mask[focus.y, focus.x]


@st.composite
def images(draw):
    """Blocks of any colours, enlarged to any size, in any valid form."""
    channels = draw(st.sampled_from([(), (1,), (3,), (4,)]))
    blocks = draw(arrays(np.uint8, (draw(st.integers(1, 6)), draw(st.integers(1, 6)), *channels)))
    image = blocks.repeat(draw(st.integers(1, 60)), 0).repeat(draw(st.integers(1, 60)), 1)
    return draw(st.sampled_from([image, image.astype(np.uint16) * 257, image / 255]))


@every_recipe
@given(images())
def test_any_valid_image_gives_a_finite_map_and_separate_foci(recipe, image):
    detector = salplug.create(recipe)
    saliency = detector.detect(image).saliency
    assert saliency.shape == image.shape[:2]
    assert 0 <= saliency.min() <= saliency.max() <= 1
    for focus in detector.search(image, 3):
        assert focus.mask[focus.y, focus.x]
        assert sum(focus.weights.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("check", "name"),
    [
        *((testing.check_prior, name) for name in builtin.salplug_priors()),
        *((testing.check_feature, name) for name in builtin.salplug_features()),
        *((testing.check_fusion, name) for name in builtin.salplug_fusions()),
        *((testing.check_edge_detector, name) for name in builtin.salplug_edge_detectors()),
        *((testing.check_recipe, name) for name in RECIPES),
    ],
)
def test_built_in_parts_keep_the_plugin_contract(check, name):
    assert check(name, **({"of": "sig"} if name == "gaussian-fit" else {})) is None


def test_only_two_recipes_load_the_network_and_none_loads_heavy_libraries():
    program = f"""
import sys, numpy, salplug
image = numpy.zeros((60, 80, 3), "uint8"); image[20:40, 30:50] = 200
for recipe in {set(RECIPES) - {"objects", "gaze"}}:
    detector = salplug.create(recipe)
    detector.search(image), detector.stream().push(image)
print(sorted(sys.modules.keys() & {{"onnxruntime", "av", "aiohttp", "matplotlib", "polars"}}))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_the_network_leaves_no_telemetry_behind(tmp_path):
    program = "import numpy, salplug; salplug.create().detect(numpy.tri(99))"
    subprocess.run([sys.executable, "-c", program], env={"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []


def test_the_default_finds_a_red_disc_among_green_ones():
    spots = [(40 + 80 * (n % 4), 40 + 80 * (n // 4)) for n in range(12)]
    for odd in (2, 5, 11):
        image = discs(*((*spot, 24, RED if n == odd else GREEN) for n, spot in enumerate(spots)))
        detector = salplug.create()
        assert overlap(detector.detect(image).mask, disc_mask(*spots[odd], 24)) > 0.7
        assert overlap(detector.search(image, 1)[0].mask, disc_mask(*spots[odd], 24)) > 0.7


@pytest.mark.parametrize("corner", [(28, 28), (292, 212)])
def test_the_default_finds_an_object_in_a_corner(corner):
    mask = salplug.create().detect(discs((*corner, 25, RED))).mask
    assert overlap(mask, disc_mask(*corner, 25)) > 0.8


def test_a_cutout_follows_the_outline_of_a_large_photo():
    size = (2000, 1500)
    result = salplug.create().detect(discs((900, 700, 400, RED), size=size))
    bgra = salplug.render(result, "cutout")
    assert (bgra[disc_mask(900, 700, 395, size) > 0, 3] > 240).all()
    assert not bgra[disc_mask(900, 700, 406, size) == 0].any()
