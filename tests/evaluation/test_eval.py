import json
import shutil
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from click.testing import CliRunner

import salplug
from salplug.cli import main


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def disc(x, seed=0):
    """A picture and the mask of its one object."""
    mask = cv2.circle(np.zeros((96, 128), np.uint8), (x, 48), 18, 255, -1)
    image = np.random.default_rng(seed).integers(110, 140, (96, 128, 3), np.uint8)
    image[mask > 0] = 30, 40, 220
    return image, mask


@pytest.fixture
def pictures():
    for name, x in ("a", 40), ("b", 64), ("<b>c", 90):
        image, mask = disc(x)
        salplug.imwrite(f"set/images/{name}.jpg", image)
        salplug.imwrite(f"set/masks/{name}.png", mask)
    return Path("set")


@pytest.fixture
def videos():
    Path("set").mkdir()
    for name in "left", "right":
        with av.open(f"set/{name}.mp4", "w") as video:
            stream = video.add_stream("libx264", 24)
            stream.codec_context.width, stream.codec_context.height = 128, 96
            for index in range(6):
                image, mask = disc(64 + index * (2 if name == "right" else -2))
                video.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
                salplug.imwrite(f"set/{name}/{index:05}.png", mask)
            video.mux(stream.encode())
    return Path("set")


def evaluate(*arguments, status=0):
    result = CliRunner().invoke(main, ["eval", *map(str, arguments), "--json", "scores.json"])
    assert result.exit_code == status, result.output
    assert result.exception is None or isinstance(result.exception, SystemExit)
    scores = Path("scores.json")
    return json.loads(scores.read_text()) if scores.exists() else result.stderr


def test_a_recipe_scores_as_its_saved_maps_do(pictures):
    CliRunner().invoke(main, ["detect", "set/images", "-o", "cgvs", "--recipe", "cgvs", "-j", "1"])
    Path("cgvs").rename("saved")
    scores = evaluate(pictures, "--recipe", "cgvs", "--maps", "saved", "--maps", "set/masks")
    assert scores["cgvs"].pop("seconds") > 0
    assert scores["cgvs"] == pytest.approx(scores["saved"], abs=0.005)
    assert scores["cgvs"]["max_f"] > 0.8
    assert [scores["masks"][name] for name in ("max_f", "mae", "count")] == pytest.approx([1, 0, 3])


@pytest.mark.parametrize(
    "resave",
    [
        lambda mask: mask // 255,
        lambda mask: np.uint16(mask // 255),
        lambda mask: np.dstack([0 * mask, 0 * mask, mask // 255 * 128]),
        lambda mask: np.dstack([0 * mask] * 3 + [mask]),
    ],
    ids=["0 and 1", "16 bits", "palette colour", "opacity"],
)
def test_masks_in_other_forms_give_the_same_scores(pictures, resave):
    shutil.copytree("set/masks", "truth")
    for path in Path("set/masks").iterdir():
        salplug.imwrite(path, resave(salplug.imread(path)[..., 0]))
    assert evaluate(pictures, "--maps", "truth")["truth"]["mae"] == 0


def test_what_is_missing_or_mismatched_is_named(pictures, caplog):
    for name in "unmasked", "unmapped", "resized", "text":
        shutil.copy("set/images/a.jpg", f"set/images/{name}.jpg")
    shutil.copytree("set/masks", "maps")
    for name in "unmapped", "orphan", "text":
        shutil.copy("set/masks/a.png", f"set/masks/{name}.png")
    salplug.imwrite("set/masks/resized.png", np.zeros((10, 20), np.uint8))
    Path("set/images/text.jpg").write_text("no picture")
    scores = evaluate(pictures, "--recipe", "sig", "--maps", "maps", status=1)
    assert scores["sig"]["count"] == scores["maps"]["count"] == 3
    assert sorted(caplog.messages) == [
        "maps has no map for unmapped",
        "set/images/text.jpg: not an image in a known format",
        "set/images/unmasked.jpg has nothing in set/masks",
        "set/masks/orphan.png has no image",
        "set/masks/resized.png: the mask is 20x10 but its image is 128x96",
    ]


def test_the_report_is_one_page_in_which_names_stay_text(pictures):
    evaluate(pictures, "--recipe", "sig", "--report", "report")
    (page,) = Path("report").iterdir()
    html = page.read_text("utf-8")
    assert (html.count("<polyline"), html.count('src="data:image/jpeg')) == (2, 6)
    assert "&lt;b&gt;c" in html
    assert "<b>c" not in html


def test_fixations(pictures):
    shutil.move("set/masks", "maps")
    Path("set/fixations").mkdir()
    for name, x in ("a", 40), ("b", 64), ("<b>c", 90):
        Path(f"set/fixations/{name}.csv").write_text(f"x;y\n{x},5;48\n{x - 2};50\n")
    scores = evaluate(pictures, "--maps", "maps", "--report", "page.html")["maps"]
    assert scores["shuffled_auc"] == 1
    assert scores["auc_judd"] > 0.95
    assert "ROC of fixations" in Path("page.html").read_text("utf-8")


def test_a_centre_blob_scores_its_recorded_figures_on_osie(data):
    y, x = np.mgrid[:600, :800]
    blob = np.exp(-((x - 399.5) ** 2 + (y - 299.5) ** 2) / (2 * 200**2))
    salplug.imwrite("blob.png", np.uint8(np.round(255 * blob)))
    Path("centre").mkdir()
    for image in (data / "osie/images").iterdir():
        shutil.copy("blob.png", f"centre/{image.stem}.png")
    scores = evaluate(data / "osie", "--maps", "centre")["centre"]
    recorded = {"auc_judd": 0.724, "nss": 0.793, "cc": 0.286, "shuffled_auc": 0.5}
    assert {name: scores[name] for name in recorded} == pytest.approx(recorded, abs=0.002)


def test_each_video_gets_a_stream_of_its_own(videos):
    both = evaluate(videos, "--recipe", "cgvs", "--frame-by-frame", "--maps", videos)
    assert list(both) == ["cgvs", "cgvs (frame by frame)", "set"]
    assert (both["set"]["mae"], both["set"]["count"]) == (0, 12)
    assert both["cgvs"]["mae"] != both["cgvs (frame by frame)"]["mae"]
    alone = [evaluate(videos, "--recipe", "cgvs", "--only", n)["cgvs"] for n in ("left", "r*")]
    for name in "mae", "flicker":
        assert both["cgvs"][name] == pytest.approx(np.mean([scores[name] for scores in alone]))


def test_frames_and_masks_that_do_not_pair_are_named(videos, caplog):
    Path("set/left/00002.png").rename("set/left/00009.png")
    assert evaluate(videos, "--recipe", "sig", status=1)["sig"]["count"] == 11
    assert caplog.messages == [
        "frame 2 of set/left.mp4 has no mask",
        "set/left/00009.png has no frame in set/left.mp4",
    ]


def test_mistakes_name_their_cause(pictures):
    assert "is no data set" in evaluate("set/masks", "--recipe", "sig", status=1)
    assert "nothing is named 'z'" in evaluate(pictures, "--only", "a,z", status=1)
    assert "needs a data set of videos" in evaluate(pictures, "--frame-by-frame", status=2)
