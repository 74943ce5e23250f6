"""The default sight stage on one simulated picture, shifted and shown at different rates."""

import numpy as np
import pytest

from av_localization.core.inputs import Frame
from av_localization.vision import default
from av_localization.vision.default import CROWDED, FaceStage
from av_localization.vision.sight import Sight
from av_tracker.core.estimates import Estimate
from av_tracker.core.settings import Settings
from av_tracker.pipeline import BATCH_S, Pipeline
from av_tracker.recordings.opening import open_recording


def first_picture(folder):
    recording = open_recording(folder)
    return recording.rig, next(item for item in recording.inputs() if isinstance(item, Frame))


def shown(frame, time, shift=0):
    return Frame(time, frame.lens, lambda: np.roll(frame.image, shift, axis=1))


@pytest.mark.parametrize(("fps", "examined"), [(5, 15), (15, 30), (25, 30), (30, 30), (60, 30)])
def test_ten_pictures_a_second_are_examined_and_no_other_is_decoded(talk_folder, fps, examined):
    rig, frame = first_picture(talk_folder)
    stage, frames = FaceStage(rig, Settings()), [shown(frame, k / fps) for k in range(3 * fps)]
    assert sum(stage.process(each) is not None for each in frames) == examined
    assert sum("image" in vars(each) for each in frames) == examined


def test_a_sudden_move_is_followed_through_the_skipped_pictures(talk_folder):
    rig, frame = first_picture(talk_folder)
    stage = FaceStage(rig, Settings())
    (before,) = [stage.process(shown(frame, k / 10)) for k in range(11)][-1].faces
    step = round(0.25 * before.width)
    moves = [shown(frame, 1 + k / 30, k * step) for k in (1, 2, 3)]
    (after,) = [stage.process(each) for each in moves][-1].faces
    assert (after.id, after.u) == (before.id, pytest.approx(before.u + 3 * step, abs=1.5))
    assert all("image" in vars(each) for each in moves)


def test_more_heads_than_can_be_followed_are_told(render, monkeypatch):
    people = [{"name": f"p{a}", "azimuth_deg": a, "distance": 1, "turns": []} for a in (-15, 15)]
    rig, frame = first_picture(render({"duration_s": 1, "people": people}))
    for most, faults in (2, []), (1, [CROWDED]):
        monkeypatch.setattr(default, "MOST_FACES", most)
        sight = Sight(rig, Settings())
        for k in range(20):
            sight.process(shown(frame, k / 10))
        assert sight.faults == faults


@pytest.mark.parametrize("recording", ["talk_folder", "talk_bag"])
def test_batches_change_no_estimate(request, recording):
    opened = open_recording(request.getfixturevalue(recording))

    def tracks(batch_s):
        products = Pipeline(opened.rig, Settings()).run(opened.inputs(), batch_s)
        estimates = [product for product in products if isinstance(product, Estimate)]
        return [(e.time, t.id, t.azimuth, t.p_speech) for e in estimates for t in e.tracks]

    assert tracks(BATCH_S) == tracks(0) != []
