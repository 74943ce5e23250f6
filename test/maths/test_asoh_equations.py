"""Each formula of Asoh et al. against a naive transcription of it."""

from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from av_localization.audio.asoh import DIRECTIONS, POWER, CovarianceStage, estimated_gamma, spatial_covariance
from av_localization.audio.block import BLOCK_SAMPLES, Block
from av_localization.config.rig import MicrophoneArray, Rig
from av_localization.config.settings import AsohStageSettings
from av_localization.core.evidence import SkinEvidence
from av_localization.core.geometry import Pose
from av_localization.core.lens import Lens
from av_localization.vision import asoh as sight
from av_tracker.core.filter import View
from av_tracker.core.settings import AsohSettings, Settings
from av_tracker.filters.asoh import filter as asoh
from av_tracker.filters.asoh.likelihood import audio_log_likelihood, narrowband_log_likelihood

SQUARE = Rig(
    array=MicrophoneArray(
        channels=(0, 1, 2, 3), positions=[[0.043, 0, 0], [0, 0.043, 0], [-0.043, 0, 0], [0, -0.043, 0]]
    )
)


def noise(rng, *shape):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def naive_likelihood(c, vectors, gammas, sigma=1.0):
    k = sigma * np.eye(len(c)) + sum(g * np.outer(a, a.conj()) for g, a in zip(gammas, vectors, strict=True))
    return -np.log(abs(np.linalg.det(k))) - 0.5 * np.trace(c @ np.linalg.inv(k)).real


def naive_gamma(c, a):
    return (a.conj() @ c @ a).real / np.linalg.norm(a) ** 4


def test_covariance_is_the_mean_outer_product_and_gamma_its_beam():
    rng = np.random.default_rng(0)
    z, vectors = noise(rng, 1, 4, 9), noise(rng, 1, 3, 4)
    c = spatial_covariance(z)
    assert c[0] == pytest.approx(sum(np.outer(frame, frame.conj()) for frame in z[0].T) / 9)
    assert estimated_gamma(c, vectors)[0] == pytest.approx([naive_gamma(c[0], a) for a in vectors[0]])


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 999), st.integers(0, 4), st.integers(2, 8), st.floats(0.05, 5))
def test_small_matrices_give_the_likelihood_of_the_full_ones(seed, sources, size, sigma):
    rng = np.random.default_rng(seed)
    c, a, gammas = (
        spatial_covariance(noise(rng, 1, size, 9))[0],
        noise(rng, size, sources),
        rng.random(sources),
    )
    found = narrowband_log_likelihood(
        a.conj().T @ a, a.conj().T @ c @ a, gammas, sigma, np.trace(c).real, size
    )
    assert found == pytest.approx(naive_likelihood(c, a.T, gammas, sigma))


@pytest.mark.parametrize("sources", [[[]], [[0], [2]], [[0, 1], [3, 1]], [[0, 2, 3]]])
@pytest.mark.parametrize("model", ["binary", "multiple", "estimated"])
def test_broadband_likelihood_of_each_gamma_model(model, sources):
    rng = np.random.default_rng(1)
    covariance, vectors = spatial_covariance(noise(rng, 5, 4, 9)), np.exp(6j * rng.random((5, 4, 4)))

    def one_bin(c, active):
        choices = {
            "binary": [[1] * len(active)],
            "multiple": product([1, 0.3, 0.1], repeat=len(active)),
            "estimated": [[naive_gamma(c, a) for a in active]],
        }[model]
        return np.mean([np.exp(naive_likelihood(c, active, gammas)) for gammas in choices])

    expected = [
        np.prod([one_bin(c, v[s]) for c, v in zip(covariance, vectors, strict=True)]) for s in sources
    ]
    found = audio_log_likelihood(covariance, vectors, np.array(sources, int), model)
    assert found == pytest.approx(np.log(expected), rel=1e-5)


def test_observation_probability_weighs_video_and_discounts_sources():
    own = AsohSettings(audio_weight=1, video_weight=2, log_alpha=np.log(0.1))
    found = asoh.observation_log_likelihood(np.log([0.3]), np.log([0.5]), np.array([2]), own)
    assert np.exp(found) == pytest.approx([0.3 * 0.5**2 * 0.1**2])
    tempered = own.model_copy(update={"audio_weight": 0.5})
    assert asoh.observation_log_likelihood(np.log(0.09), 0, 0, tempered) == pytest.approx(np.log(0.3))


def test_transition_moves_and_switches_at_the_stated_rates():
    own, yes = AsohSettings(motion_std_deg=9), np.ones((40_000, 1), bool)
    after = asoh.transition(asoh.States(yes, np.full(yes.shape, 60), yes, yes), own, np.random.default_rng(0))
    assert 1 - after.exists.mean() == pytest.approx(own.p_death * (1 - own.p_birth), abs=0.005)
    stayed = after.exists & (asoh.bins_apart(after.theta, 60) < 15)
    assert 3 * after.theta[stayed].std() == pytest.approx(9, abs=0.4)
    assert 1 - after.active[stayed].mean() == pytest.approx(own.p_switch_sound, abs=0.006)
    assert 1 - after.human[stayed].mean() == pytest.approx(own.p_switch_human, abs=0.006)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_two_targets_within_12_degrees_are_impossible_in_any_order(order):
    theta = np.array([[118, 3, 60], [118, 2, 60], [118, 2, 60]])[:, order]
    exists = np.array([[1, 1, 1], [1, 1, 1], [1, 0, 1]], bool)[:, order]
    assert asoh.exclusion_log_prior(asoh.States(exists, theta, exists, exists)).tolist() == [0, -np.inf, 0]


def test_targets_move_independently_even_into_one_direction():
    yes, own = np.ones((40_000, 2), bool), AsohSettings()
    after = asoh.transition(asoh.States(yes, np.full(yes.shape, 60), yes, yes), own, np.random.default_rng(0))
    assert after.exists.mean(axis=0) == pytest.approx([1 - own.p_death * (1 - own.p_birth)] * 2, abs=0.005)


def test_skin_and_template_ratios_are_those_of_gaussians():
    model = AsohStageSettings(skin_mean=(0.4, 0.3), skin_std=(0.05, 0.02), skin_correlation=-0.5)
    off = np.array([0.03, 0.01])
    squared = off @ np.linalg.inv([[0.0025, -0.0005], [-0.0005, 0.0004]]) @ off
    assert sight.skin_log_ratio(off + model.skin_mean, model) == pytest.approx((2**2 - squared) / 2)
    gaussian = np.exp(-0.5 * (np.array([0.4, model.template_limit]) / model.template_std) ** 2)
    assert sight.template_log_ratio(0.4**2, model) == pytest.approx(np.log(gaussian[0] / gaussian[1]))
    assert sight.chromaticity(np.array([19, 29, 49], np.uint8)) == pytest.approx([0.5, 0.3])


def test_template_distance_is_that_between_patch_and_template():
    grey, template = (
        np.random.default_rng(0).uniform(60, 120, (21, 21)).astype(np.float32),
        sight.face_template(),
    )
    log, expected = np.log(grey + sight.BLACK_LEVEL), 0
    for patch, terms in zip(
        (log[5:16, 6:17] - log[5:16, 4:15], log[6:17, 5:16] - log[4:15, 5:16]), template, strict=True
    ):
        drawn = sum(np.outer(*term) for term in terms) * sight.CONTRAST * sight.SIDE
        expected += np.sum((patch - drawn) ** 2) / (np.sum(patch**2) + np.sum(drawn**2)) / 2
    assert sight.template_distance(grey, template)[10, 10] == pytest.approx(expected, abs=1e-4)


def test_a_face_counts_in_its_direction_and_nothing_counts_out_of_view():
    humanness = np.where(np.arange(320) == 160, 3.0, -2.0)
    view = View(
        SkinEvidence(0, Lens.from_fov(640, 480, 60), humanness=humanness), Pose.from_rpy((0, 0, np.pi / 2))
    )
    ratios = asoh.video_log_ratios(view, Pose())
    assert np.flatnonzero(ratios == 3).tolist() == [29, 30, 31]
    assert ratios[[0, 22, 38, 60]].tolist() == [0, -2, -2, 0]


@pytest.mark.parametrize("rows", [240, 8])
def test_a_bare_wall_is_not_human_and_columns_without_room_for_a_template_say_nothing(rows):
    by_column = sight.SkinStage(SQUARE, Settings()).log_ratios(np.full((rows, 320, 3), 128, np.uint8))
    view = View(SkinEvidence(0, Lens.from_fov(320, rows, 60), humanness=by_column), Pose())
    ratios = asoh.video_log_ratios(view, Pose())
    assert np.isfinite(ratios).all() and ratios.max() == 0
    assert ratios[0] < -10 if rows == 240 else not ratios.any()


def test_a_camera_beside_the_array_sees_a_face_at_the_assumed_distance():
    by_column = np.where(np.arange(320) == 160, 3.0, -2.0)
    camera = Pose(translation=np.array([0, 0.4, 0]))
    view = View(SkinEvidence(0, Lens.from_fov(640, 480, 60), humanness=by_column), camera)
    # atan(0.4 / 1.5) is 15°, which is bin 5.
    assert np.flatnonzero(asoh.video_log_ratios(view, Pose()) == 3).tolist() == [4, 5, 6]


def from_the_left(gain=1.0, present=True, healthy=(1, 1, 1, 1)):
    """43 mm is two samples, so the microphone on +y is two early and the one on -y two late."""
    sound = np.random.default_rng(0).normal(size=BLOCK_SAMPLES + 4).astype(np.float32)
    samples = gain * np.array([sound[lead : lead + BLOCK_SAMPLES] for lead in (2, 4, 2, 0)])
    block = Block(0.0, samples, np.full(BLOCK_SAMPLES, present), np.array(healthy, bool))
    return CovarianceStage(SQUARE, Settings()).process(block)


def test_stage_points_to_delays_written_by_hand_at_any_level():
    loud, quiet = from_the_left(), from_the_left(1e-3)
    assert loud.spectrum.argmax() == DIRECTIONS // 4
    assert loud.covariance.shape == (71, 4, 4, 2)
    assert np.trace(loud.covariance[0, ..., 0]) == pytest.approx(4 * POWER)
    assert np.allclose(quiet.covariance, loud.covariance, atol=1e-3)


def test_stage_leaves_out_a_dead_microphone_lost_samples_and_silence():
    assert not from_the_left(healthy=(0, 1, 1, 1)).covariance[:, 0].any()
    for nothing in (from_the_left(0.0), from_the_left(present=False), from_the_left(healthy=(0, 0, 0, 1))):
        assert len(nothing.covariance) == 0
