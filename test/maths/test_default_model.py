"""The default filter's discrete model, its association and labels, and the fit of its parameters."""

import itertools
from dataclasses import fields, replace

import numpy as np
import pytest
from bench.fit.chain import Sequences
from bench.fit.likelihood import RATES, Objective, fitted
from bench.fit.reliability import rescaled
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from av_localization.core.evidence import Face
from av_localization.core.geometry import Pose, unit_vectors
from av_tracker.core.settings import TargetSettings
from av_tracker.filters.default import states as s
from av_tracker.filters.default.association import assign_heads
from av_tracker.filters.default.belief import Belief
from av_tracker.filters.default.cues.appearance import Appearance
from av_tracker.filters.default.cues.face import Sighting, learn
from av_tracker.filters.default.likelihood import MEASURES, TERMS
from av_tracker.filters.default.parameters import Parameters
from av_tracker.filters.default.population import Population
from av_tracker.filters.default.report import calibrated

P = Parameters()
quick = settings(max_examples=20, derandomize=True, deadline=None)
ANNA, BEN = np.log(np.random.default_rng(1).uniform(20, 230, (2, 8, 3)))


@quick
@given(st.lists(st.floats(1e-6, 0.3), min_size=len(RATES), max_size=len(RATES)))
def test_the_chain_conserves_probability(rates):
    p = replace(P, **dict(zip(RATES, rates, strict=True)))
    assert s.transition(p).min() >= 0 and s.transition(p).sum(axis=1) == pytest.approx(1)
    assert s.prior(p).sum() == pytest.approx(1)


def test_every_fitted_parameter_is_one_that_the_fit_sets():
    declared = {field.name for field in fields(Parameters) if field.metadata["fitted"]}
    others = {"same_person", "sound_hidden", "sound_output", "exists_scale", "speech_scale"}
    assert {*RATES, *others} <= declared <= {*TERMS, *RATES, *others}


@quick
@given(st.integers(0, 999))
def test_looking_ahead_is_the_sum_over_all_paths(seed):
    logs = np.random.default_rng(seed).normal(0, 2, (3, len(s.STATES)))
    population = Population(16, True, P, np.random.default_rng(0))
    population.add(unit_vectors(0), np.zeros((3, 3)), 0.0)
    for step, row in enumerate(logs):
        if step:
            population.predict(Pose(), Pose(), step / 10)
        population.update(row[None])
    first, second, third = np.exp(logs)
    paths = np.einsum("a,a,ab,b,bc,c->b", s.prior(P), first, s.transition(P), second, s.transition(P), third)
    assert population.tracks[0].previous[0].states == pytest.approx(paths / paths.sum())


def sequences(rng, count, steps):
    """Features that tell a person's speech, in the change of the mouth alone."""
    speech, column = np.arange(steps) // 10 % 2 == 1, lambda name: MEASURES + list(TERMS).index(name)
    for _ in range(count):
        features = np.zeros((steps, MEASURES + len(TERMS)))
        features[:, [column("lips_bias"), column("head_score")]] = 1
        features[:, column("lips_mouth")] = 2 * speech + rng.normal(0, 1, steps)
        yield features, np.where(speech[:, None], s.SPEECH, s.SILENT) & s.PERSON, np.ones(steps)


def test_the_fits_gradient_is_that_of_its_cost():
    rng = np.random.default_rng(0)
    data = Sequences.packed([*sequences(rng, 2, 15), *sequences(rng, 1, 12)])
    data.features[:, :MEASURES] = rng.random((len(data.features), MEASURES))
    objective = Objective(P, data.features)
    for index, gradient in enumerate(objective(objective.first, data)[1]):
        direction = rng.normal(size=gradient.shape) * (gradient != 0)

        def along(step, index=index, direction=direction):
            return objective(
                [x + step * direction if k == index else x for k, x in enumerate(objective.first)], data
            )[0]

        assert np.vdot(gradient, direction) == pytest.approx(approx_fprime([0], along)[0], rel=1e-3)


def test_the_fit_finds_the_log_likelihood_ratio_of_two_gaussians():
    start = replace(P, lips_mouth=1.4, lips_bias=-2.0, sound_output=np.zeros_like(P.sound_output))
    found, _ = fitted(start, list(sequences(np.random.default_rng(0), 40, 60)), 900)
    # log N(x; 2, 1) - log N(x; 0, 1) = 2x - 2
    assert found.lips_mouth == pytest.approx(2, abs=0.3)


def test_odds_that_are_stated_twice_too_high_are_halved():
    chances = np.random.default_rng(0).uniform(0.05, 0.9, (2, 20_000))
    found = [("p", calibrated(p, (1, np.log(2))), (draw - 0.05) / 0.85 < p) for p, draw in chances.T]
    assert rescaled(found, "p", (1, 0)) == pytest.approx((1, -np.log(2)), abs=0.06)
    assert [calibrated(p, (2, np.log(3))) for p in (0, 0.25, 1)] == pytest.approx([0, 0.25, 1])


def head(azimuth_deg, colours, face_id):
    sighting = Sighting([(0.0, Face(face_id, 0, 0, 50, 0.9))], distance=1.5)
    sighting.angles, sighting.variances = np.radians([azimuth_deg, 0]), np.radians([1, 1]) ** 2
    sighting.appearance = Appearance.of(colours, (colours - colours.mean())[:6, :2])
    return sighting


class Room:
    def __init__(self, **settings):
        self.population = Population(16, True, P, np.random.default_rng(0))
        self.settings, self.time, self._face_ids = TargetSettings(**settings), 0.0, itertools.count(1)

    def visit(self, azimuth_deg, colours):
        """Somebody is seen for a second. Returns their track."""
        seen = head(azimuth_deg, colours, next(self._face_ids))
        self.population.add(unit_vectors(*seen.angles), np.zeros((3, 3)), self.time)
        track = self.population.tracks[-1]
        track.belief = Belief.of(1.0 * (s.PERSON & s.SILENT))
        for _ in range(10):
            learn(track, seen, self.time)
            self.wait(0.1)
        return track

    def wait(self, seconds):
        count = len(self.population.tracks)
        self.population.manage(self.time, np.ones((count, count)), self.settings)
        self.time += seconds

    def label_after(self, seconds, colours):
        self.time += seconds
        self.wait(0.1)
        return self.visit(0, colours).label


def test_whoever_returns_has_their_id_and_a_stranger_a_new_one():
    room = Room()
    assert [room.label_after(30, colours) for colours in (ANNA, BEN, ANNA - 0.3, BEN)] == [1, 2, 1, 2]


@pytest.mark.parametrize(("memory_s", "away_s"), [(600, 601), (0, 30)], ids=["has run out", "is off"])
def test_nobody_is_known_again_once_the_memory(memory_s, away_s):
    room = Room(memory_s=memory_s)
    assert [room.label_after(away_s, ANNA) for _ in range(2)] == [1, 2]


def test_two_who_look_alike_and_are_seen_together_have_two_ids():
    room = Room()
    first = room.visit(-20, ANNA)
    first.seen_at = np.inf
    assert (first.label, room.visit(20, ANNA).label) == (1, 2)


def look(room, track, colours):
    for _ in range(3):
        learn(track, head(0, colours, 0), room.time)
        room.wait(0.1)


def test_a_label_goes_back_to_its_head_after_two_have_passed_each_other():
    room = Room()
    anna, ben = room.visit(0, ANNA), room.visit(30, BEN)
    for colours in (BEN, BEN, ANNA, ANNA):
        look(room, ben, colours)
    assert (anna.label, ben.label) == (2, 1)


@pytest.mark.parametrize(
    ("unseen_s", "label"), [(0, 1), (3, 2)], ids=["who turns round", "who takes the place"]
)
def test_other_looks_make_a_new_label_only_after_a_gap_for_somebody(unseen_s, label):
    room = Room()
    track = room.visit(0, ANNA)
    room.time += unseen_s
    look(room, track, BEN)
    assert track.label == label


def test_heads_keep_their_tracks_when_a_new_sight_stage_swaps_their_ids():
    room = Room()
    for azimuth_deg in (-10, 10):
        room.visit(azimuth_deg, ANNA).seen_at = 9.0
    heads = [head(-10, ANNA, face_id=2), head(10, ANNA, face_id=1), head(60, BEN, face_id=3)]
    assert assign_heads(room.population.tracks, room.population.clouds, heads, 9.1, P) == [0, 1, None]
