import re
import types

import numpy as np
import pytest
from pictures import RED, discs

import salplug
from salplug import builtin
from salplug.profiling import Profile
from salplug.recipe import resolve
from salplug.registry import Registry

IMAGE = discs((150, 110, 50, RED))


def level(frame, *, value=0.5):
    return np.full(frame.shape, value)


def abstain(frame):
    return None


def saliency(**recipe):
    return salplug.create({"fusion": "none", **recipe}).detect(IMAGE).saliency


def test_priors_are_averaged_by_weight_and_gates_multiply():
    priors = [{"name": level, "value": 0.2, "weight": 3}, {"name": level, "value": 1}, abstain]
    assert saliency(priors=priors) == pytest.approx(0.4)
    assert saliency(priors=priors, gates=[level, abstain]) == pytest.approx(0.2)
    assert not saliency(priors=[abstain]).any()


def test_shared_work_is_done_once_and_unread_features_never():
    calls = []

    def work(frame, *, sigma):
        calls.append(sigma)
        return level(frame)

    priors = [lambda frame, s=s: frame.shared(work, sigma=s) for s in (1, 2, 1)]
    saliency(priors=priors, features=[lambda frame: calls.append("feature")])
    assert calls == [1, 2]


def test_inputs_reach_parts_at_working_size():
    depth = np.zeros((24, 32))
    depth[:, :16] = 7
    detector = salplug.create({"priors": [{"name": "given", "key": "depth"}], "fusion": "none"})
    mask = detector.detect(IMAGE, {"depth": depth}).mask
    assert mask[:, :155].all()
    assert not mask[:, 165:].any()


def test_a_profile_names_each_part():
    profile = Profile()
    salplug.create("cgvs", profile=profile).detect(IMAGE)
    assert all(name in profile.table() for name in ("edge-layout", "bayes", "color-opponent"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_gives_what_a_dict_gives(tmp_path, encoding):
    text = (
        '# Für Müller\r\npriors = ["center", {name = "gaussian-fit", of = "sig", weight = 2}]\r\n'
    )
    (tmp_path / "mine.TOML").write_bytes(text.encode(encoding))
    table = {"priors": ["center", {"name": "gaussian-fit", "of": "sig", "weight": 2}]}
    maps = [salplug.create(r).detect(IMAGE).saliency for r in (tmp_path / "mine.TOML", table)]
    assert np.array_equal(*maps)


def endless():
    part = {"name": "gaussian-fit"}
    part["of"] = part
    return {"priors": [part]}


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ("cvgs", "did you mean 'cgvs'"),
        ("missing.toml", "No such file"),
        ({"priors": ["centre"]}, "did you mean 'center'"),
        ({"prior": ["center"]}, "did you mean 'priors'"),
        ({"priors": [{"name": "center", "sigam": 1}]}, "did you mean 'sigma'"),
        ({"priors": [{"name": "center", "sigma": "wide"}]}, "must be a number"),
        ({"priors": [{"name": "center", "weight": -1}]}, "at least 0"),
        ({"priors": ["gaussian-fit"]}, "needs the option 'of'"),
        ({"priors": ["center"], "attention": {"dwel": 1}}, "did you mean 'dwell'"),
        ({"priors": ["center"], "size": 10**6}, "from 16 to 4096"),
        ({"priors": []}, "at least one prior"),
        (endless(), "refer to itself"),
    ],
)
def test_a_wrong_recipe_names_its_fault(recipe, message):
    with pytest.raises(salplug.RecipeError, match=re.escape(message)):
        salplug.create(recipe)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda frame: np.zeros((3, 3)), "shape"),
        (lambda frame: level(frame, value=np.nan), "NaN"),
        (lambda frame: level(frame, value=255), "outside 0..1"),
        (lambda frame: [[0]], "list"),
        (lambda frame: 1 / 0, "ZeroDivisionError"),
        (lambda frame: frame.bgr.fill(0), "read-only"),
    ],
)
def test_a_faulty_part_is_named(body, message):
    def culprit(frame):
        return body(frame)

    with pytest.raises(salplug.PartError, match=f"prior 'culprit' .*{message}"):
        saliency(priors=["center", {"name": "gaussian-fit", "of": culprit}])


def test_a_name_claimed_twice_fails_only_where_it_is_used():
    registry = Registry()
    registry.add(builtin, "salplug")
    rival = types.ModuleType("rival")
    rival.salplug_priors = salplug.hookimpl(lambda: {"center": level})
    registry.add(rival, "rival")
    assert resolve("sig", registry).name == "sig"
    with pytest.raises(salplug.RecipeError, match="claimed by rival and salplug"):
        resolve("cgvs", registry)
