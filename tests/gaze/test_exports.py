import re

import numpy as np
import pytest
from gaze import layouts
from gaze.layouts import LAYOUTS, LOOKS, SIZE, save
from hypothesis import given
from hypothesis import strategies as st

from salplug import InputError
from salplug.gaze import exports, text
from salplug.gaze.study import Study

ON_IMAGE = [(k.viewer, k.x, k.y, k.duration, k.start) for k in LOOKS if 0 <= k.x < SIZE[0]]
TABLES = [layout for layout in LAYOUTS if layout is not layouts.eyelink_asc]


def european(table):
    separator = "\t" if "\t" in table else ","
    return re.sub(r"(?<=\d)\.(?=\d)", ",", table.replace(separator, ";"))


def quoted(table):
    separator = "\t" if "\t" in table else ","
    rows = (line.split(separator) for line in table.splitlines())
    return "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in rows)


def upper_header(table):
    header, rest = table.split("\n", 1)
    return f"{header.upper()}\n{rest}"


RESAVED = {
    "semicolons and decimal commas": (european, "utf-8"),
    "quoted decimal commas": (lambda t: re.sub(r"(?<=\d)\.(?=\d)", ",", quoted(t)), "utf-8"),
    "byte-order mark": (lambda t: t.replace("\n", "\r\n"), "utf-8-sig"),
    "UTF-16": (str, "utf-16"),
    "Latin-1": (lambda t: t.replace("\u03bc", "\u00b5"), "latin-1"),
    "upper-case headers": (upper_header, "utf-8"),
    "title and empty rows": (lambda t: "Study 7, x and y\n\n" + t.replace("\n", "\n\n"), "utf-8"),
    "old Mac lines": (lambda t: t.replace("\n", "\r"), "utf-8"),
    "joined to itself": (lambda t: t + t, "utf-8"),
}


def assert_is_the_study(gaze):
    rows = gaze.fixations.select("viewer", "x", "y", "duration_ms", "start_ms").rows()
    assert [row[0] for row in rows] == [row[0] for row in ON_IMAGE]
    np.testing.assert_allclose([r[1:] for r in rows], [r[1:] for r in ON_IMAGE], atol=1e-3)
    assert gaze.viewers == ["Ana", "Jörg", "Zoë"]
    assert gaze.dropped == 2


@pytest.fixture
def study(tmp_path):
    def read(content, **options):
        path = tmp_path / "looks.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Study(path, **options)

    return read


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_fixations(layout, tmp_path):
    assert_is_the_study(Study(save(layout, tmp_path), **LAYOUTS[layout]).on("scene.png", SIZE))


@pytest.mark.parametrize("how", RESAVED)
@pytest.mark.parametrize("layout", TABLES)
def test_saving_it_another_way_changes_nothing(layout, how, tmp_path):
    folder = save(layout, tmp_path, *RESAVED[how])
    assert_is_the_study(Study(folder, **LAYOUTS[layout]).on("scene.png", SIZE))


@pytest.mark.parametrize("layout", [layouts.tobii_media, layouts.gazepoint, layouts.eyelink_asc])
def test_a_fixation_that_spans_blocks_counts_once(layout, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK", 300)
    monkeypatch.setattr(exports, "_ROWS_AT_ONCE", 1)
    assert_is_the_study(Study(save(layout, tmp_path), **LAYOUTS[layout]).on("scene.png", SIZE))


def test_a_fixation_starts_at_its_first_sample_even_if_that_has_no_position(tmp_path):
    save(layouts.tobii_media, tmp_path, lambda t: t.replace("0.25125\t0.2683333", "\t", 1))
    assert (tmp_path / "tobii.tsv").read_text().splitlines()[2].endswith("\t\t")
    assert_is_the_study(Study(tmp_path).on("scene.png", SIZE))


@given(
    points=st.lists(st.tuples(st.integers(0, 39999), st.integers(0, 29999)), min_size=1),
    form=st.sampled_from([",.", ";,", ";.", "\t,", "\t."]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
)
def test_any_points_survive_any_dialect(points, form, encoding, tmp_path_factory):
    separator, mark = form
    rows = [f"Zoë{separator}{x / 100}{separator}{y / 100}".replace(".", mark) for x, y in points]
    path = tmp_path_factory.mktemp("dialect") / "looks.csv"
    path.write_text("\n".join([separator.join(["subject", "x", "y"]), *rows]), encoding)
    found = Study(path).on("scene.png", SIZE).fixations
    assert found.rows() == [("Zoë", x / 100, y / 100) for x, y in points]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("a,b\n1,2\n", "no header with columns x and y"),
        ("gaze_timestamp,norm_pos_x,norm_pos_y\n1,.5,.5\n", "no header.*fixation positions"),
        (b"PK\x03\x04" + bytes(50), "spreadsheet"),
        (np.random.default_rng(0).bytes(5000), "not text|no header"),
        ("x,y,X\n1,2,3\n", "two columns are named"),
        ("x,y\n1,2\n\n3,about 4\n", "line 4: y is 'about 4'"),
        ("x,y\n1,inf\n", "line 2: y is 'inf'"),
        ("x,y\n10,5,20,5\n", "line 2 has more cells"),
        ('x,y,note\n1,2,a\n3,4,"open\n5,6,b\n', "line 3: a quotation mark"),
        ("x\ty\n1,234\t200\n", "'1,234'.*--decimal"),
        ("x;y\n1.234;200\n", "'1.234'.*--decimal"),
        ("x;y\n10,5;1\n20.5;2\n", "line 3: x is '20.5'"),
        ("x,y,duration_ms\n1.5,2,200\n3,4,1.250\n", "line 3.*thousands"),
        ("x,y,duration_ms\n1,2,-5\n", "negative"),
        ("subject,x,y\nAna,1,2\n,3,4\n", "line 3: subject is ''"),
        ("norm_pos_x,norm_pos_y,on_surf\n.1,.2,perhaps\n", "neither true nor false"),
        ("x,y,left,right\n1,2,a.png,b.png\n", "left, right all name pictures"),
        ("MSG 1 TRIALID 1\n1 2 3\nEFIX R 1 2\n", "line 3: cannot read"),
    ],
)
def test_what_cannot_be_read_names_its_cause(study, content, cause):
    with pytest.raises(InputError, match=rf"looks\.csv: .*({cause})"):
        study(content)


@pytest.mark.parametrize(
    ("content", "options", "x"),
    [
        ("x\ty\n1,234\t2\n", {"decimal": ","}, 1.234),
        ("x\ty\n1,234\t2\n", {"decimal": "."}, 1234),
        ("x;y\n1.234;2,5\n", {}, 1234),
        ('x,y\n"1,234.5",2\n', {}, 1234.5),
        ("x , y\n 1 234.5 , 2\n", {}, 1234.5),
        ("x,y\n7,2\n\u22125,2\n", {}, 7),
        ('x\ty\tscreen\n7\t2\t24" wide\n', {}, 7),
    ],
)
def test_numbers_as_people_write_them(study, content, options, x):
    assert study(content, **options).on("a.png", (2000, 10)).fixations["x"].to_list() == [x]


def test_limits_are_refused_by_name(study, monkeypatch):
    monkeypatch.setattr(exports, "MAX_FIXATIONS", 3)
    with pytest.raises(InputError, match="more than 3 fixation rows"):
        study("x,y\n" + "1,2\n" * 4)
    with pytest.raises(InputError, match="a line is longer"):
        study("x,y\n" + "1" * 9_000_000)


@pytest.mark.parametrize(
    ("content", "warning", "columns"),
    [
        ("x,y,duration\n1,2,0.2\n", "duration has no unit", 3),
        ("subject,x,y\nAna,1,2\nTotal,1,2\n", "line 3, a row of totals", 3),
        ("subject,x,y\nAna,1,2\nANA,500,2\n", "'ANA', 'Ana' each count", 3),
        ("image,x,y\na.png,1,2\n,3,4\n", "1 fixations whose rows name no stimulus", 3),
        (
            "Recording timestamp,Fixation point X (MCSnorm),Fixation point Y (MCSnorm)\n5,.1,.2\n",
            "add [ms]",
            3,
        ),
        (
            "fixation id,start timestamp [ns],fixation x [normalized],fixation y [normalized]\n"
            "1,1.7E+18,.1,.1\n2,1.7E+18,2,.1\n",
            "lost its digits",
            3,
        ),
    ],
)
def test_doubts_are_spoken(study, caplog, content, warning, columns):
    assert study(content).on("a.png", SIZE).fixations.shape == (1, columns)
    assert warning in caplog.text


def test_bare_points_may_repeat(study):
    assert len(study("x,y\n1,2\n1,2\n").on("a.png", SIZE).fixations) == 2


def test_tobii_positions_on_the_stimulus_are_preferred(study):
    header = "Fixation point X\tFixation point Y\tFixation point X [MCS norm]"
    found = study(f"{header}\tFixation point Y [MCS norm]\n960\t540\t0,25\t0,5\n").on("a.png", SIZE)
    assert found.fixations.select("x", "y").rows() == [(100, 150)]


SCREEN_POINT = "CURRENT_FIX_X\tCURRENT_FIX_Y\n1080\t630\n"


@pytest.mark.parametrize(
    ("placement", "expected"),
    [
        ("center", (320, 240)),
        ("fit", (233.33, 175)),
        ("fill", (225, 175)),
        ((1000, 600, 200, 150), (160, 60)),
    ],
)
def test_placements(study, placement, expected):
    gaze = study(SCREEN_POINT, screen=(1920, 1080), placement=placement).on("a.png", SIZE)
    assert gaze.fixations.select("x", "y").rows() == [expected]


@pytest.mark.parametrize(
    ("content", "options", "asked"),
    [
        (SCREEN_POINT, {}, "--placement"),
        (SCREEN_POINT, {"screen": (1920, 1080)}, "--placement"),
        (SCREEN_POINT, {"placement": "center"}, "screen's size"),
        ("FPOGX,FPOGY\n.5,.5\n", {"placement": (0, 0, 400, 300)}, "screen's size"),
    ],
)
def test_the_place_on_the_screen_is_never_guessed(study, content, options, asked):
    with pytest.raises(InputError, match=asked):
        study(content, **options).on("a.png", SIZE)


def test_mixed_stimuli_are_matched_by_name_or_listed(study):
    mixed = study("shown,x,y\nC:\\pics\\Cat.JPG,1,1\ndog.jpg,2,2\ndog.png,3,3\n")
    assert mixed.on("cat.png", SIZE).fixations["x"].to_list() == [1]
    assert mixed.on("dog.png", SIZE).fixations["x"].to_list() == [3]
    assert mixed.on("a.png", SIZE, stimuli=["dog.jpg"]).fixations["x"].to_list() == [2]
    assert len(mixed.on("a.png", SIZE, stimuli=["*"]).fixations) == 3
    with pytest.raises(InputError, match=r"no stimulus is named 'a\.png'.*'dog\.jpg'"):
        mixed.on("a.png", SIZE)
    with pytest.raises(InputError, match="could be any of"):
        mixed.on("dog.webp", SIZE)


def test_trials_are_not_pooled_unasked(study):
    trials = study("subject,trial,x,y\nAna,1,1,1\nAna,2,2,2\n")
    with pytest.raises(InputError, match="there are '1', '2'"):
        trials.on("a.png", SIZE)
    assert trials.on("a.png", SIZE, stimuli=["2"]).fixations["x"].to_list() == [2]


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    paths = [tmp_path / viewer / "fixations.csv" for viewer in ("p10", "p9")]
    for path in paths:
        path.parent.mkdir()
        path.write_text("x,y\n1,2\n")
    assert Study(*paths).on("a.png", SIZE).viewers == ["p9/fixations.csv", "p10/fixations.csv"]


def test_a_vendors_folder_counts_each_viewer_once(tmp_path, caplog):
    for name, content in layouts.gazepoint().items():
        for kind in "fixations", "all_gaze":
            (tmp_path / name.replace(".", f"_{kind}.")).write_text(content)
    (tmp_path / "Data_Summary_export.csv").write_text("Gazepoint Analysis,v7\n")
    gaze = Study(tmp_path, **layouts.CENTRED).on("scene.png", SIZE)
    assert (len(gaze.viewers), len(gaze.fixations)) == (3, len(ON_IMAGE))
    assert "'Ana_all_gaze.csv'" in caplog.text


def test_numbered_media_are_not_pooled_unasked(study):
    looks = study("MEDIA_ID,FPOGX,FPOGY,FPOGID\n0,0.1,0.1,1\n1,0.5,0.5,2\n", placement="fill")
    with pytest.raises(InputError, match="'0', '1'; choose with --stimulus"):
        looks.on("scene.png", SIZE)
    assert looks.on("scene.png", SIZE, stimuli=["1"]).fixations["x"].to_list() == [200]
