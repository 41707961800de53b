import csv
import shutil

import cv2
import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from gaze import layouts
from gaze.layouts import LAYOUTS, SIZE, save

import salplug
from salplug.cli import main
from salplug.gaze.maps import read_map

RED, BLUE = (100, 80), (300, 220)


@pytest.fixture(scope="module")
def scene():
    """A red and a blue disc on a noisy grey ground, where the layouts' viewers look."""
    image = np.random.default_rng(0).integers(120, 136, (*SIZE[::-1], 3), np.uint8)
    cv2.circle(image, RED, 28, (30, 30, 220), -1)
    cv2.circle(image, BLUE, 28, (220, 60, 30), -1)
    return image


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, scene):
    monkeypatch.chdir(tmp_path)
    salplug.imwrite("scene.png", scene)
    return tmp_path


def blob(centre, shrink=4):
    y, x = np.mgrid[: SIZE[1] : shrink, : SIZE[0] : shrink]
    return np.exp(-((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / (2 * 15**2))


def convert(*arguments, status=0):
    result = CliRunner().invoke(main, ["convert", "--recipe", "cgvs", *map(str, arguments)])
    assert result.exit_code == status, result.output
    assert result.exception is None or isinstance(result.exception, SystemExit)
    return result


def rows(path):
    with open(path, encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        return list(csv.DictReader(file))


def at(image, point):
    return image[point[1], point[0]]


@pytest.mark.parametrize(("looked", "ignored"), [(RED, BLUE), (BLUE, RED)])
def test_the_map_or_the_points_decide(scene, looked, ignored):
    frame = pl.DataFrame({"subject": ["a"], "Y": [looked[1]], "X": [looked[0]]})
    for given in (
        {"fixation_map": blob(looked) * 1e-9 - 3e-9},
        {"fixation_map": blob(looked)[None, None] > 0.5},
        {"points": [looked]},
        {"points": frame},
    ):
        result = salplug.convert(scene, recipe="cgvs", **given)
        assert (at(result.labels, looked), at(result.labels, ignored)) == (1, 0)


def test_points_off_the_image_are_dropped_and_counted(scene, caplog):
    points = [RED, (-0.5, 10), (400, 10), (np.nan, 5)]
    assert len(salplug.convert(scene, points=points, recipe="cgvs").structures) == 1
    assert "dropped 3 of 4" in caplog.text


@pytest.mark.parametrize("given", [{"fixation_map": np.zeros((30, 40))}, {"points": []}])
def test_no_looks_give_an_empty_result(scene, given):
    result = salplug.convert(scene, recipe="cgvs", **given)
    assert not result.structures
    assert not result.mask.any()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"fixation_map": np.ones((40, 30))}, "30x40 and the image 400x300"),
        ({"fixation_map": np.full((30, 40), np.nan)}, "NaN"),
        ({"fixation_map": np.ones((30, 40), complex)}, "real numbers"),
        ({"fixation_map": [RED, BLUE, RED, BLUE, RED]}, "aspect ratios differ"),
        ({"fixation_map": blob(RED), "points": [RED]}, "not both"),
        ({"points": np.ones((5, 3))}, r"\(N, 2\)"),
        ({"points": [("left", 2)]}, "pairs of numbers"),
        ({"points": pl.DataFrame({"row": [1], "column": [2]})}, "one column x and one y"),
        ({"points": [RED], "sigma": float("nan")}, "sigma"),
    ],
)
def test_bad_arguments_name_their_cause(scene, given, cause):
    with pytest.raises(ValueError, match=cause):
        salplug.convert(scene, recipe="cgvs", **given)


def test_maps_in_every_form_give_the_same_object():
    values = blob(BLUE)
    grey = np.uint8(values * 255)
    np.save("map.npy", values * 1e6)
    salplug.imwrite("8.png", grey)
    salplug.imwrite("12-in-16.png", np.uint16(values * 4095))
    salplug.imwrite("colour.jpg", cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR))
    salplug.imwrite("fading.png", np.dstack([np.zeros_like(grey)] * 3 + [grey]))
    for name in "map.npy", "8.png", "12-in-16.png", "colour.jpg", "fading.png":
        convert("scene.png", "--map", name, "-o", "out.png", "--as", "labels")
        labels = cv2.imread("out.png", cv2.IMREAD_UNCHANGED)
        assert (at(labels, BLUE), at(labels, RED)) == (1, 0), name


@pytest.mark.parametrize("palette", [cv2.COLORMAP_JET, cv2.COLORMAP_HOT, cv2.COLORMAP_VIRIDIS])
def test_a_false_colour_map_is_named(palette, caplog, folder):
    salplug.imwrite("heat.png", cv2.applyColorMap(np.uint8(blob(RED) * 255), palette))
    convert("scene.png", "--map", "heat.png", "-o", "out.png", status=1)
    assert "heat.png: this is a false-colour heat map" in caplog.text
    assert not (folder / "out.png").exists()


def test_npy_files_are_never_unpickled(folder):
    np.save("objects.npy", np.array([{"a": 1}]))
    (folder / "text.npy").write_text("1,2")
    for name in "objects.npy", "text.npy":
        with pytest.raises(salplug.InputError, match="not a NumPy array of numbers"):
            read_map(name)


@pytest.mark.parametrize("model", ["sig", "center-contrast"])
def test_a_model_is_a_recipe_or_a_prior(model):
    convert("scene.png", "--model", model, "-o", "out.png", "--as", "mask")
    mask = cv2.imread("out.png", cv2.IMREAD_UNCHANGED)
    assert at(mask, RED) or at(mask, BLUE)


def test_the_tables_say_who_looked_where(folder):
    export = save(layouts.plain, folder / "exports")
    convert("scene.png", "--fixations", export, "--table", "t.csv", "--by-viewer", "long.csv")
    red = next(row for row in rows("t.csv") if abs(int(row["x"]) - 72) < 8)
    assert int(red["area_px"]) == pytest.approx(np.pi * 28**2, rel=0.25)
    measures = ["fixations", "dwell_ms", "viewers", "viewer_share", "first_fixation_ms"]
    assert [float(red[name]) for name in measures] == [3, 1850, 2, 0.667, 110]
    assert [
        list(row.values())[2:] for row in rows("long.csv") if row["structure"] == red["structure"]
    ] == [["Ana", "2", "1450.0", "0.0"], ["Jörg", "1", "400.0", "220.0"], ["Zoë", "0", "0.0", ""]]

    piped = convert("scene.png", "--fixations", export, "--table", "-", "--by-viewer").stdout
    assert piped == (folder / "long.csv").read_text("utf-8-sig")


def test_every_layout_gives_the_same_table(folder):
    tables = set()
    for layout, options in LAYOUTS.items():
        flags = ["--screen", "1920x1080", "--placement", "center"] if options else []
        export = save(layout, folder / layout.__name__)
        convert("scene.png", "--fixations", export, "--table", "t.csv", *flags)
        tables.add((folder / "t.csv").read_text())
    assert len(tables) == 1


def test_outlines_read_back_give_the_same_counts(folder):
    looks = ["scene.png", "--fixations", save(layouts.plain, folder / "exports")]
    convert(*looks, "--table", "first.csv", "--outlines", "outlines.json")
    convert(*looks, "--table", "again.csv", "--regions", "outlines.json", "-o", "drawn.png")
    first, again = rows("first.csv"), rows("again.csv")
    assert len(again) >= 2
    assert again == [{name: row[name] for name in again[0]} for row in first]
    assert salplug.imread("drawn.png").shape == (300, 400, 3)
    assert convert(*looks, "--outlines", "-").stdout == (folder / "outlines.json").read_text()


def test_names_cannot_become_formulas(folder):
    (folder / "looks.csv").write_text("subject,x,y\n=1+1,100,80\n@SUM(A1),101,81\n")
    convert("scene.png", "--fixations", "looks.csv", "--by-viewer", "long.csv")
    assert [row["viewer"] for row in rows("long.csv")] == ["'=1+1", "'@SUM(A1)"]


def test_a_whole_study_goes_on_past_a_stimulus_that_fails(folder, caplog):
    (folder / "stimuli").mkdir()
    for name in "a.png", "b.png", "missed.png", "unshown.png":
        shutil.copy("scene.png", folder / "stimuli" / name)
    (folder / "looks.csv").write_text("image,x,y\na,100,80\nb,300,220\nb,301,221\nmissed,-5,0\n")
    convert("stimuli", "--fixations", "looks.csv", "-o", "out", "--table", "t.csv", status=1)
    assert [(r["stimulus"], r["fixations"]) for r in rows("t.csv")] == [
        ("a.png", "1"),
        ("b.png", "2"),
    ]
    assert {path.name for path in (folder / "out").iterdir()} == {"a.png", "b.png", "missed.png"}
    assert "no stimulus is named 'unshown.png'" in caplog.text
    assert "dropped 1 off the image" in caplog.text


def test_no_output_replaces_an_input(folder):
    (folder / "looks.csv").write_text("x,y\n100,80\n")
    for output in ["--table", "looks.csv"], ["-o", "scene.png"], ["-o", "."]:
        result = convert("scene.png", "--fixations", "looks.csv", *output, status=1)
        assert "would replace the input" in result.stderr
    assert (folder / "looks.csv").read_text() == "x,y\n100,80\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "-o out.png",
        "--model sig",
        "--model sig -o -",
        "--model sig --map a.png -o out.png",
        "--model sig --by-viewer long.csv",
        "--fixations a.csv -o out.png --by-viewer",
        "--fixations a.csv -o out.png --screen wide",
        "--fixations a.csv -o out.png --placement 0,0,0,0",
    ],
)
def test_wrong_usage(arguments):
    assert "Error:" in convert("scene.png", *arguments.split(), status=2).stderr


def test_real_fixations_fall_on_the_structures(data):
    image, looks = data / "osie/images/1005.jpg", data / "osie/fixations/1005.csv"
    convert(image, "--fixations", looks, "--table", "t.csv")
    assert sum(int(row["fixations"]) for row in rows("t.csv")) > len(rows(looks)) / 2
    assert sum(int(row["area_px"]) for row in rows("t.csv")) < 800 * 600 / 4
