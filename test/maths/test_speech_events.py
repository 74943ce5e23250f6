import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from av_localization.core.geometry import Pose
from av_tracker.core.estimates import Estimate, Track
from av_tracker.core.speech_events import SpeechEvents


def told(steps, pause_s=0.4, times=None):
    """(when told, start, end or None) for one track that speaks `#`, is silent `.` or is gone ` `."""
    events, found = SpeechEvents(pause_s), []
    for step, state in zip(times or range(len(steps)), steps, strict=True):
        tracks = () if state == " " else (Track(7, 0, 0, 1, 1, 1, float(state == "#")),)
        found += [(step / 10, event) for event in events.push(Estimate(step / 10, Pose(), None, tracks))]
    found += [(None, event) for event in events.finish()]
    return [(when, round(e.start, 2), round(e.end, 2) if e.ended else None) for when, e in found]


def test_a_start_is_told_at_once_and_an_end_is_dated_back():
    assert told("..###......") == [(0.2, 0.15, None), (0.8, 0.15, 0.45)]


def test_a_breath_does_not_end_speech():
    assert told(".##...##") == [(0.1, 0.05, None), (None, 0.05, 0.75)]


def test_speech_ends_with_its_track():
    assert told(".## ") == [(0.1, 0.05, None), (0.3, 0.05, 0.25)]


@pytest.mark.parametrize("jump", [1, 90])
def test_a_jump_in_time_ends_speech(jump):
    ends = [end for _, _, end in told("###", times=[50, 51, jump])]
    assert ends == [None, 5.15, None, pytest.approx(jump / 10 + 0.05)]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text("#. ", max_size=30), st.sampled_from([0, 0.1, 0.4, 2]))
def test_each_start_has_one_end_and_together_they_cover_all_speech(steps, pause_s):
    events = told(steps, pause_s)
    starts, ends = events[::2], events[1::2]
    assert [(start, None) for _, start, _ in ends] == [event[1:] for event in starts]
    for step in (step for step, state in enumerate(steps) if state == "#"):
        assert sum(start < step / 10 < end for _, start, end in ends) == 1
