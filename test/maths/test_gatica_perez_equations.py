"""Each formula of Gatica-Perez et al. against a naive transcription of it."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal, norm

from av_localization.audio.block import BLOCK_SAMPLES, Block
from av_localization.audio.gatica_perez import DelayStage, GccPhat, RoomSearch, room_grid, theoretical_delays
from av_localization.config.rig import Rig, SoundMap
from av_localization.core.geometry import angles
from av_localization.core.lens import Lens
from av_localization.vision.gatica_perez import (
    ASPECT,
    SAMPLE_STEP,
    edge_log_likelihood,
    nearest_edges,
    normal_lines,
)
from av_tracker.core.settings import GaticaPerezSettings, Settings
from av_tracker.filters.gatica_perez import filter as gatica_perez
from av_tracker.filters.gatica_perez.importance import ImportanceFunction, NearestNeighbourMap
from av_tracker.simulation.scene import ring

IMPORTANCE = ImportanceFunction(np.array([100.0, 60, 40]), np.array([8.0, 8, 3]))
GAUSSIAN = multivariate_normal(IMPORTANCE.mean, IMPORTANCE.std**2)


def picture(u, v):
    image = np.full((120, 200, 3), 60, np.uint8)
    return cv2.ellipse(image, ((u, v), (40 * ASPECT, 40), 0), (90, 140, 200), -1, cv2.LINE_AA)


def test_eq_5_by_hand():
    delays = theoretical_delays(np.array([[3.0, 4, 0]]), np.zeros((1, 3)), np.array([[3.0, 0, 0]]))
    assert delays.item() == pytest.approx((5 - 4) * 16_000 / 343)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.floats(-9, 9))
def test_gcc_phat_finds_a_fraction_of_a_sample_whatever_the_spectrum(delay):
    frequencies = np.fft.rfftfreq(512, 1 / 16_000)[6:225]
    sound = np.exp(6j * np.random.default_rng(0).random(len(frequencies))) / frequencies**2
    late = sound * np.exp(-2j * np.pi * frequencies * delay / 16_000)
    found = GccPhat(frequencies, 9.3).delays(np.complex64([late]), np.complex64([sound]), np.array([9.3]))
    assert found.item() == pytest.approx(delay, abs=0.01)


def test_search_is_the_maximum_of_the_gaussian_and_scores_it_against_the_uniform():
    microphones, pairs = ring(5, 0.1).offsets, np.column_stack(np.triu_indices(5, 1))
    places = room_grid(microphones, 1, 1, 0.25)
    search = RoomSearch(microphones, pairs, places, 0.1)
    expected = theoretical_delays(places, *microphones[pairs.T])
    observed = expected[100] + np.random.default_rng(0).normal(size=len(pairs))
    densities = [norm.logpdf(observed, mean, 0.1 * search.longest.max()).sum() for mean in expected]
    place, score = search.locate(observed[None])
    assert place[0].tolist() == places[np.argmax(densities)].tolist()
    assert score[0] == pytest.approx(max(densities) - np.log(1 / (2 * search.longest)).sum())
    assert places[:, 2].min() == 0, "a flat array is searched above itself only"
    assert len(places) == 9 * 9 * 5 - 1, "only the centre, which has no direction, is left out"


@pytest.mark.parametrize("healthy", [[True] * 8, [False] + [True] * 7])
def test_stage_locates_delays_written_by_hand_and_rejects_noise(healthy):
    rng, stage = np.random.default_rng(0), DelayStage(Rig(array=ring(8, 0.15)), Settings())
    sound, whole = rng.normal(size=BLOCK_SAMPLES + 14), np.ones(BLOCK_SAMPLES, bool)
    # 0.15 m is seven samples. From the left, the third microphone is first and the seventh last.
    samples = np.float32([sound[7 + lead :][:BLOCK_SAMPLES] for lead in (0, 5, 7, 5, 0, -5, -7, -5)])
    heard = stage.process(Block(0.0, samples * np.float32(healthy)[:, None], whole, np.array(healthy)))
    assert len(heard.position) == 5
    assert np.degrees(angles(heard.position)[0]) == pytest.approx([90] * 5, abs=2)
    for time, nothing in ((1.0, rng.normal(size=samples.shape)), (2.0, 0 * samples)):
        assert len(stage.process(Block(time, np.float32(nothing), whole, np.array(healthy))).position) == 0


def test_eq_4_with_its_floor():
    distances = [0, 0.03, 0.2, math.inf]
    expected = math.prod(max(0.3, math.exp(-(d**2) / (2 * 0.05**2))) for d in distances)
    assert np.exp(edge_log_likelihood(np.array(distances)[:, None], 0.05, 0.3)) == pytest.approx([expected])


def test_edges_are_found_at_their_distance_along_the_normals():
    heads = np.array([[100, 60, 40], [100, 60, 47], [30, 60, 40], [-500, 900, 40]], float)
    on, larger, beside, outside = nearest_edges(picture(100, 60), heads, normal_lines(16), 12).T
    assert on.max() <= SAMPLE_STEP
    assert np.median(larger) == pytest.approx(3 / 47, abs=SAMPLE_STEP)
    assert np.isinf([beside, outside]).all()


def test_dynamics_are_second_order():
    now, before = np.array([10.0, 20, 30]), np.array([8.0, 21, 30])
    assert gatica_perez.autoregression(now, now - before, 1, 0.9) == pytest.approx(1.9 * now - 0.9 * before)


def test_eq_2_corrects_for_the_importance_function():
    rng, noise = np.random.default_rng(0), np.array([2.0, 2, 1])
    samples, predicted = IMPORTANCE.sample(4, rng), IMPORTANCE.sample(30, rng)
    expected = [
        np.mean([multivariate_normal(k, noise**2).pdf(x) for k in predicted]) / GAUSSIAN.pdf(x)
        for x in samples
    ]
    assert np.exp(gatica_perez.importance_ratio(samples, predicted, noise, IMPORTANCE)[0]) == pytest.approx(
        expected
    )


def test_eq_3_gives_the_restart_prior_its_share():
    weights = np.exp(gatica_perez.mixture_log_weights(0.01, 450, 50))
    assert [weights[:450].sum(), weights[450:].sum()] == pytest.approx([0.99, 0.01])


def test_eq_6_is_the_importance_function_and_constant_in_silence():
    heads = np.array([[104.0, 55, 42], [100, 60, 40], [0, 0, 40]])
    found = gatica_perez.audio_log_likelihood(heads, IMPORTANCE)
    assert np.exp(found[0] - found[1]) == pytest.approx(GAUSSIAN.pdf(heads[0]) / GAUSSIAN.pdf(heads[1]))
    assert found[2] == gatica_perez.AUDIO_FLOOR
    assert np.ptp(gatica_perez.audio_log_likelihood(heads, None)) == 0


def test_map_gives_the_nearest_example_at_unit_scale_in_any_picture_size():
    examples = SoundMap(
        picture_size=(200, 100), positions=[(1, 0, 0), (1, 1, 0)], heads=[(150, 40, 18), (30, 50, 22)]
    )
    sound_map, lens = NearestNeighbourMap(examples, 1, 0.5), Lens.from_fov(400, 200, 90)
    importance = sound_map.importance(np.array([2, 1.9, 0]), lens)
    assert importance.mean == pytest.approx([60, 100, 40])
    assert importance.std == pytest.approx([20, 20, 4])
    assert sound_map.importance(np.array([-1.0, 0, 0]), lens) is None


def test_scale_stays_in_its_range_through_a_long_silence_without_piling_up_at_the_ends():
    own, wall = GaticaPerezSettings(scale_std=0.1), np.zeros((120, 200, 3), np.uint8)
    particles = gatica_perez.HeadParticles(IMPORTANCE, own, np.random.default_rng(0))
    for _ in range(100):
        particles.update(wall, 1, None)
        assert 0.6 * 40 < particles.heads[:, 2].min() < particles.heads[:, 2].max() < 1.6 * 40


def test_edges_refine_the_sound_and_carry_the_head_through_silence():
    particles = gatica_perez.HeadParticles(IMPORTANCE, GaticaPerezSettings(), np.random.default_rng(0))
    for _ in range(5):
        head = particles.update(picture(106, 56), 1, IMPORTANCE)
    assert head[:2] == pytest.approx([106, 56], abs=1.5)
    for u in range(106, 150, 2):
        head = particles.update(picture(u, 56), 1, None)
    assert head[:2] == pytest.approx([148, 56], abs=1.5)
