from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import BLUE, RED, YELLOW, cloth, disc_mask, discs, overlap, photo, wall

import salplug
from salplug import demo


def play(scene, seconds, rate=25, recipe="objects", **options):
    """Stream `scene(time)`, and return the steps."""
    stream = salplug.create(recipe).stream(**options)
    return [stream.push(scene(n / rate), time=n / rate) for n in range(round(seconds * rate))]


def events(steps, kind="shift"):
    return [event for step in steps for event in step.events if event["event"] == kind]


def three(time):
    return discs(*((60 + 100 * n, 120 + 50 * np.sin(2 * time + 2 * n), 30, colour)
                   for n, colour in enumerate([RED, BLUE, YELLOW])))  # fmt: skip


@pytest.mark.parametrize("recipe", ["objects", "gaze"])
def test_three_moving_objects_take_turns_and_keep_their_ids(recipe):
    stream, visits = salplug.create(recipe).stream(), []
    for time, image, labels in demo.clip(5):
        for shift in events([stream.push(image, time=time)]):
            visits.append((shift["id"], labels[shift["y"], shift["x"]]))
    assert {label for _, label in visits[:3]} == {1, 2, 3}
    assert len(set(visits)) == 3
    assert visits[3:] == visits[:-3]


@pytest.mark.parametrize(("rate", "dwell"), [(10, 0.5), (60, 0.5), (25, 1.0)])
def test_dwell_is_in_seconds_at_any_rate(rate, dwell):
    shifts = events(play(three, 3, rate, dwell=dwell))
    assert [shift["time"] for shift in shifts] == pytest.approx(np.arange(0, 3, dwell), abs=0.05)


def test_long_inhibition_delays_the_return():
    shifts = events(play(three, 3.2, inhibition=2))
    assert [shift["id"] for shift in shifts[:4]] == [1, 2, 3, 1]
    assert shifts[3]["time"] == pytest.approx(2.5, abs=0.1)


@pytest.mark.parametrize("recipe", ["objects", "classic", "cgvs"])
def test_a_lone_object_holds_attention(recipe):
    steps = play(lambda time: discs((120 + 25 * time, 120, 40, RED)), 3, recipe=recipe, track=True)
    assert {step.focus.id for step in steps} == {1}
    assert len(events(steps)) == 1
    assert [event["frame"] for event in events(steps, "track")] == list(range(75))


def test_the_mask_does_not_trail_a_fast_object():
    steps = play(lambda time: discs((40 + 250 * time, 120, 30, RED)), 1)
    assert min(overlap(step.mask, disc_mask(40 + 250 * step.time, 120, 30)) for step in steps) > 0.7
    assert len(events(steps)) == 1


def test_a_new_object_captures_attention():
    steps = play(
        lambda time: discs((80, 120, 35, RED), *[(240, 100, 35, BLUE)] * (time >= 1)), 2, dwell=5
    )
    _, capture = events(steps)
    assert capture["x"] == pytest.approx(240, abs=10)
    assert 1 <= capture["time"] < 1.4


def test_an_object_that_starts_to_move_captures_attention():
    def scene(time, mover):
        drop = 70 * max(0, time - 1)
        return discs(*((80 + 160 * n, 80 + drop * (n == mover), 35, c)
                       for n, c in enumerate([RED, BLUE])))  # fmt: skip

    waiting = int(play(lambda time: scene(0, 0), 0.1)[-1].focus.x < 160)
    _, capture = events(play(lambda time: scene(time, waiting), 2, dwell=5))
    assert capture["x"] == pytest.approx(80 + 160 * waiting, abs=10)
    assert 1 <= capture["time"] < 1.4


def test_an_object_is_lost_and_known_again():
    steps = play(lambda time: discs(*[(160, 120, 35, RED)] * (not 1 <= time < 2)), 3)
    assert [(e["event"], e["id"]) for step in steps for e in step.events] == [
        ("shift", 1),
        ("lost", 1),
        ("shift", 1),
    ]
    assert not steps[45].mask.any()


@pytest.mark.parametrize("recipe", ["objects", "classic"])
def test_a_still_scene_keeps_its_still_saliency(recipe):
    image = photo("chelsea")
    noisy = play(lambda t: (0.9 * image + wall(12, 3, (451, 300), int(t * 99))).astype("B"), 1)
    assert overlap(noisy[-1].mask, salplug.create().detect(image).mask) > 0.85
    steps = play(lambda _: discs((140, 100, 45, RED)), 1, recipe=recipe)
    still = salplug.create(recipe).detect(steps[0].image)
    assert steps[-1].saliency == pytest.approx(still.saliency, abs=0.02)


def test_motion_ignores_the_camera_and_finds_what_moves_against_it():
    backdrop = photo("astronaut")

    def scene(time, moving):
        image = backdrop[100:340, round(75 * time) :][:, :320].copy()
        if moving:
            image[round(60 + 75 * time) :][:60, 130:190] = backdrop[380:440, 280:340]
        return image

    recipe = {"priors": ["motion"], "fusion": "none", "stream": {"steadiness": 0}}
    assert not play(lambda time: scene(time, False), 0.4, recipe=recipe)[-1].mask.any()
    box = np.zeros((240, 320))
    box[87:147, 130:190] = 1
    assert overlap(play(lambda time: scene(time, True), 0.4, recipe=recipe)[-1].mask, box) > 0.5


def test_the_cuts_of_a_real_video(data):
    steps = salplug.stream(data / "clips/h264_scene_cuts.mp4")
    assert [event["frame"] for event in events(steps, "cut")] == [30, 76, 137, 187, 242]


def test_a_cut_clears_the_state_but_a_change_of_light_does_not():
    def age(frame):
        frame.state["age"] = frame.state.get("age", 0) + 1
        return np.full(frame.shape, frame.state["age"] / 100)

    cat, cup = photo("chelsea")[:300, :400], photo("coffee")[:300, :400]
    stream = salplug.create({"priors": [age], "fusion": "none"}).stream()
    steps = [stream.push(image) for image in (cat, cat, cat // 2, cup, cup)]
    assert [round(100 * step.prior.max()) for step in steps] == [1, 2, 3, 1, 2]
    assert [event["frame"] for event in events(steps, "cut")] == [3]


@pytest.mark.parametrize("recipe", ["objects", "classic"])
@settings(max_examples=4)
@given(st.permutations([0, 1] * 16))
def test_streams_on_one_detector_do_not_affect_each_other(recipe, order):
    detector = salplug.create(recipe)
    clips = [[three(sign * n / 10) for n in range(16)] for sign in (1, -2)]

    def summary(stream, image):
        step = stream.push(image, time=None)
        return step.saliency.tobytes(), step.events

    def alone(clip):
        stream = detector.stream()
        return [summary(stream, image) for image in clip]

    streams, mixed = [detector.stream(), detector.stream()], [[], []]
    for which in order:
        mixed[which].append(summary(streams[which], clips[which][len(mixed[which])]))
    with ThreadPoolExecutor(2) as pool:
        assert list(map(alone, clips)) == mixed == list(pool.map(alone, clips))


def test_a_camouflaged_object_is_attended_when_it_moves():
    def scene(time):
        image = 3 * cloth().astype(int) - 240
        image[90:150, round(60 + 50 * time) :][:, :60] = 3 * cloth((60, 60), 1).astype(int) - 240
        return image.clip(0, 255).astype(np.uint8)

    step = play(scene, 1.5)[-1]
    assert (step.focus.x, step.focus.y) == pytest.approx((163, 120), abs=15)
