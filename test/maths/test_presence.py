"""Who is here, from tracks that are written as one character a step."""

import math
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from av_localization.core.geometry import Pose
from av_tracker.core.estimates import Estimate, Track
from av_tracker.core.presence import Presence
from av_tracker.core.settings import Settings
from av_tracker.outputs.hri import Voices

SEEN = Track(0, 0, 0, 1, 0, 1, 0, p_facing=0.9, in_view=True)
UNSEEN = replace(SEEN, p_facing=math.nan, in_view=False)
STATES = {
    "o": SEEN,
    "#": replace(SEEN, p_speech=1),
    "<": replace(SEEN, p_speech=1, p_facing=0.1),
    ".": UNSEEN,
    "!": replace(UNSEEN, p_speech=1),
    "~": replace(UNSEEN, azimuth=0.2, azimuth_std=0.3),
    "-": replace(UNSEEN, p_exists=0.3, p_human=0.3, azimuth_std=0.3),
    "?": replace(UNSEEN, p_exists=0.1),
    "r": replace(SEEN, p_human=0.1),
}


def estimates(*rows):
    """Row n is the track with id n + 1. A digit ends it, as one with the track of that id."""
    for step in range(max(map(len, rows))):
        now = {number: row[step : step + 1] for number, row in enumerate(rows, start=1)}
        tracks = tuple(replace(STATES[state], id=n) for n, state in now.items() if state in STATES)
        merged = tuple((n, int(state)) for n, state in now.items() if state.isdigit())
        yield Estimate(step / 10, Pose(), None, tracks, merged=merged)


def run(*rows, **targets):
    presence = Presence(Settings(targets=targets))
    return presence, [event for estimate in estimates(*rows) for event in presence.push(estimate)]


def told(*rows, **targets):
    return [(event.time, event.type, event.person.track.id) for event in run(*rows, **targets)[1]]


def test_a_visitor_arrives_leaves_and_returns():
    presence, (arrived, left, returned) = run(" oooooo??            ooooo")
    assert [(e.time, e.type) for e in (arrived, left, returned)] == [
        (0.3, "arrived"), (0.9, "left"), (2.3, "returned")
    ]  # fmt: skip
    assert (left.person.last_seen, left.person.track.in_view) == (0.6, False)
    assert returned.away == pytest.approx(1.5)
    assert [(person.visits, person.arrived) for person in presence.people] == [(2, 2.1)]


def test_someone_who_speaks_arrives_at_once():
    assert told("  !") == [(0.2, "arrived", 1)]


def test_a_radio_a_glimpse_and_a_flicker_are_no_events():
    assert told("rrrrrrrrrr", "oo    oo    ", "-------") == []
    assert told("ooooo??ooo  oo----------o") == [(0.2, "arrived", 1)]


def test_someone_the_head_has_turned_from_is_still_here_but_not_in_view():
    (person,) = run("oo##oo" + "." * 100)[0].people
    assert (person.last_heard, person.last_seen, person.track.in_view) == (0.3, 0.5, False)


def test_someone_who_walks_out_of_view_has_left_while_their_track_lasts():
    assert told("ooooo...~~~~~~~~~~~~~~~~~~......!") == [
        (0.2, "arrived", 1),
        (1.0, "left", 1),
        (3.2, "returned", 1),
    ]
    assert told("oo" + "~" * 30) == []
    assert told("ooooo" + "." * 30 + "~" * 30) == [(0.2, "arrived", 1)]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("###o<ooooooo", 0.7),
        ("####oooo<<oo", 0.1),
        ("##!!", 0.9),
        ("##....!!oo", math.nan),
        ("ooooo", math.nan),
    ],
)
def test_facing_is_averaged_over_the_last_turn_of_speech(row, expected):
    assert run(row)[0].people[0].p_facing_in_speech == pytest.approx(expected, nan_ok=True)


def test_someone_who_is_recognised_at_once_only_returns():
    events = told("ooooo          ooo", "             oo1")
    assert events[2:] == [(1.5, "merged", 1), (1.5, "returned", 1)]


def test_someone_who_is_recognised_late_returns_with_what_they_have_said():
    presence, events = run("ooooo           #", "          o<<<<<1")
    assert [(e.type, e.person.track.id) for e in events[2:]] == [
        ("arrived", 2),
        ("merged", 1),
        ("returned", 1),
    ]
    assert (events[3].former_id, events[4].away) == (2, pytest.approx(0.6))
    (person,) = presence.people
    assert (person.former_ids, person.visits, person.arrived) == ((2,), 2, 1.0)
    assert person.p_facing_in_speech == pytest.approx(1.4 / 6)


def test_two_who_turn_out_to_be_one_do_not_leave():
    presence, events = run("o" * 20, "!!!!!!!!1")
    assert [event.type for event in events] == ["arrived", "arrived", "merged"]
    assert [(person.track.id, person.visits) for person in presence.people] == [(1, 1)]


def test_nothing_is_kept_beyond_the_memory_or_after_a_wipe():
    assert told("#" + " " * 30 + "#", memory_s=0, patience_s=2)[-1] == (3.1, "arrived", 1)
    presence, _ = run("#     ", "oooooo")
    presence.forget()
    *_, last = estimates("      #", "ooooooo")
    assert [(event.type, event.person.track.id) for event in presence.push(last)] == [("arrived", 1)]


def test_everyone_leaves_when_time_goes_back_because_ids_begin_again():
    presence, _ = run("#" * 20)
    assert [event.type for event in presence.push(next(estimates("#")))] == ["left", "arrived"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(*[st.text("ooo#.~?r  ", min_size=30, max_size=30)] * 3, st.integers(0, 30), st.integers(0, 30))
def test_the_events_alone_tell_who_is_here(first, second, third, early, late):
    early, late = sorted((early, late))
    presence, here = Presence(Settings()), set()
    for estimate in estimates(first, second[:late] + "1", third[:early] + "2"):
        events = presence.push(estimate)
        for before, event in zip([None, *events], events, strict=False):
            person = event.person.track.id
            if event.type == "merged":
                here = {person if each == event.former_id else each for each in here}
            elif event.type == "left":
                here.remove(person)
            else:
                assert person not in here or (before.type, event.type) == ("merged", "returned")
                assert 0 <= event.away < 4
                here.add(person)
        assert sorted(here) == [person.track.id for person in presence.people]


def test_one_person_keeps_one_voice_through_a_return_and_a_merge():
    voices = Voices()
    listed = ["".join(str(t.id) for t in voices.push(e)) or "-" for e in estimates("o#o  oo", "oooooo")]
    assert "".join(listed) == "-11--11"
    voices = Voices()
    listed = ["".join(str(t.id) for t in voices.push(e)) or "-" for e in estimates("o   oo", "  #o1")]
    assert "".join(listed) == "--2211"
