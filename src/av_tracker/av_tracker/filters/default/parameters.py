"""The default filter's numbers. `python -m bench.fit` rewrites those that are `_fitted`."""

from dataclasses import dataclass, field
from typing import Any

from av_tracker.filters.default import network_weights


def _set(value: Any, meaning: str, unit: str = "") -> Any:
    """Chosen from what people, rooms and sensors are like, or by trial on the reference scenes."""
    return field(default=value, metadata={"meaning": meaning, "unit": unit, "fitted": False})


def _fitted(value: Any, meaning: str) -> Any:
    """By maximum likelihood, on recordings with truth."""
    return field(default=value, metadata={"meaning": meaning, "unit": "", "fitted": True})


@dataclass(frozen=True)
class Parameters:
    # Motion
    sway_deg: float = _set(0.8, "How far somebody who stands drifts in a second", "deg")
    jitter_deg: float = _set(1.0, "How far a head moves by itself between two looks", "deg")
    walk_deg_s: float = _set(30.0, "The spread of a walker's speed round the array", "deg/s")
    speed_change: float = _set(0.2, "The share by which that speed changes in a step")
    starts_hz: float = _set(0.04, "How often somebody who stands sets off", "1/s")
    settled_starts_hz: float = _set(0.008, "The same once they are neither seen nor heard", "1/s")
    stops_hz: float = _set(0.5, "How often a walker stops", "1/s")
    jump: float = _set(0.01, "The chance that an unseen source has moved to a clear peak beside it")

    # Measurements
    faint_share: float = _set(0.05, "A faint source's snapshots for each diffuse one")
    independence: float = _set(
        0.35, "What a snapshot counts for: neighbouring bins overlap, and echoes repeat"
    )
    pointing_deg: float = _set(1.0, "The error of a head's direction from the camera", "deg")
    stamp_error_s: float = _set(0.04, "How late a picture may be without the rig's saying so", "s")
    size_spread: float = _set(0.12, "How much the widths of faces, and so their distances, differ")
    heard_error_deg: tuple[float, ...] = _set(
        (4.0, 20.0), "How far a voice is heard from its head, across and up", "deg"
    )
    screen_size_deg: float = _set(6.0, "How far a face on a screen is from the screen's track", "deg")
    newcomers: float = _set(0.05, "The density of heads that are new", "1/sr")
    same_tracklet: float = _set(
        100.0, "The factor for a head that the sight stage has followed from the track's"
    )

    # Identity
    same_person: tuple[float, ...] = _fitted(
        (6.08, -0.67, -0.82, -0.64, -1.83, 0.12, -1.5, -0.38, -2.22, -5.8),
        "One person to two: a constant; brightness and hue of hair, skin, clothes and light; texture",
    )
    clear_noise: float = _set(1.2, "The strength over half a second at which a noise gets a label")
    stays: float = _set(0.5, "The odds that a new track is one that was thought to be near")
    strays: float = _set(1.5, "The odds that it is somebody who has just strayed")
    strays_s: float = _set(8.0, "How long those odds last", "s")
    returns: float = _set(0.2, "The odds that it is any one person who has been here")
    facing_deg: float = _set(14.0, "A face that is turned less is towards the robot", "deg")
    facing_spread_deg: float = _set(4.0, "How unsure that limit is", "deg")

    # What is reported
    exists_scale: tuple[float, ...] = _fitted(
        (0.85, 1.25), "The slope and offset of the log odds of `p_exists`"
    )
    speech_scale: tuple[float, ...] = _fitted((1.0, -0.15), "The same of `p_speech`")

    # The kind of a new track, as odds against clutter
    person: float = _fitted(0.0223, "A person")
    shadowed: float = _fitted(0.412, "A person with a loudspeaker behind them, against one without")
    loudspeaker: float = _fitted(0.000471, "A loudspeaker with a voice")
    screen: float = _fitted(0.000925, "A screen")
    noise: float = _fitted(0.00542, "Music, a fan or any other source without a voice")
    motor: float = _set(0.002, "The robot's motor or fan")
    own_voice: float = _set(0.001, "The robot's loudspeaker")

    # Probabilities in one step
    born_sounding: float = _fitted(0.633, "A new track sounds")
    onset: float = _fitted(0.0221, "A silent source starts")
    offset: float = _fitted(0.0415, "A person, loudspeaker or screen falls silent")
    noise_offset: float = _fitted(0.0043, "A source without a voice falls silent")
    cough_offset: float = _fitted(0.236, "A person's sound that is not speech ends")
    clutter_onset: float = _set(0.2, "Clutter starts")
    clutter_offset: float = _set(0.3, "Clutter stops")
    robot_onset: float = _set(0.02, "The robot starts to sound")
    robot_offset: float = _set(0.05, "The robot falls silent")
    not_speech: float = _fitted(0.0254, "A person's sound is not speech")
    song: float = _fitted(0.0818, "Music has a voice in it")
    speech_in_front: float = _set(
        0.15, "The sound at a person with a loudspeaker behind them is the person's"
    )
    switch: float = _fitted(0.0286, "That is drawn anew while the sound goes on")
    emergence: float = _fitted(0.00595, "The kind of clutter is drawn anew")
    change: float = _set(0.0005, "The kind of anything else is, while it sounds")
    death: float = _fitted(0.00215, "A person is gone")
    shadow_begins: float = _set(0.003, "A loudspeaker comes to be behind a person, in silence")
    shadow_ends: float = _fitted(0.046, "It ceases to be")

    # The snapshots' network
    sound_hidden: tuple[tuple[float, ...], ...] = _fitted(
        network_weights.HIDDEN, "From the measures to the hidden units"
    )
    sound_output: tuple[tuple[float, ...], ...] = _fitted(
        network_weights.OUTPUT, "From the measures and those units to the classes"
    )

    # Log likelihood for each unit of a cue's feature
    beam_bias: float = _fitted(-0.149, "Sounding: the voice detector listened here")
    voice_bias: float = _fitted(0.353, "A voice: constant")
    voice_yes: float = _fitted(1.12, "A voice: the detector's log odds for speech")
    voice_no: float = _fitted(-0.57, "A voice: its log odds against")
    voice_pure_yes: float = _fitted(0.16, "A voice: those for, times the track's share of all snapshots")
    voice_pure_no: float = _fitted(-0.851, "A voice: those against, times that share")
    echo_voice_yes: float = _fitted(0.97, "Clutter sounds: the log odds for speech")
    speech_bias: float = _fitted(0.237, "Speech: constant")
    overlap_speech: float = _fitted(-0.356, "Speech: somebody who has sounded less is speaking too")
    overlapped_speech: float = _fitted(-0.518, "Speech: that has gone on for long of late")
    overlap_screen: float = _fitted(-0.0739, "A screen without a cut sounds: somebody is speaking too")
    overlapped_screen: float = _fitted(-0.778, "A screen without a cut sounds: that has gone on for long")
    motor_bias: float = _set(-0.15, "The motor or fan sounds: constant")
    motor_turning: float = _set(0.25, "The motor or fan sounds: the head turns")
    motor_turning_strength: float = _set(0.3, "The motor or fan sounds: strength while the head turns")
    own_voice_bias: float = _set(-1.0, "The robot's voice: constant")
    own_voice_announced: float = _set(2.4, "The robot's voice: it speaks, and no other track is its voice")
    own_voice_begins: float = _set(4.0, "The robot's voice: a new sound as it begins to speak")
    robot_carried: float = _set(1.0, "The robot: how much better the sound fits having turned along")
    head_bias: float = _fitted(0.579, "Shows a head: one is assigned to it")
    head_score: float = _fitted(1.67, "Shows a head: the face detector's confidence")
    head_body_score: float = _fitted(-0.179, "Shows a head: the body detector's confidence")
    missed_in_whole: float = _set(-3.0, "Shows a head: a search of the whole picture found no face")
    missed_close_up: float = _set(-3.0, "Shows a head: a close look found no face")
    missed_body: float = _set(-5.0, "Shows a head: a search found no body")
    missed_again_silent: float = _fitted(-0.983, "Exists in silence: it was seen, and a search found nothing")
    missed_again_sounding: float = _fitted(-0.863, "Shows a head and sounds: the same")
    scattered: float = _fitted(-0.335, "Exists in silence: the share of its particles that have strayed")
    scattered_sounding: float = _fitted(-1.13, "Exists and sounds: the same")
    glimpsed: float = _fitted(-0.0482, "Exists in silence: it was seen only briefly, and is not now")
    moving: float = _fitted(-10.7, "A device: its speed")
    shadowed_moving: float = _fitted(-2.58, "A person with a loudspeaker behind them: their speed")
    shadowed_unseen: float = _fitted(-0.369, "The same: they have never been seen")
    lips_bias: float = _fitted(-0.0775, "Speech: the mouth's pixels were read")
    lips_mouth: float = _fitted(0.874, "Speech: their change")
    lips_upper: float = _fitted(-0.0797, "Speech: the upper face's change")
    lips_still: float = _fitted(-1.89, "Speech: how far the mouth's change is below that of calm talk")
    lips_livelier: float = _fitted(0.337, "Speech: the mouth's change beyond its own in silence")
    lips_parting: float = _fitted(0.0518, "Speech: how fast the lips part or close")
    lips_reversal: float = _fitted(0.185, "Speech: how sharply they have turned from the one to the other")
    listener_bias: float = _fitted(0.17, "A loudspeaker behind a person sounds: the mouth's pixels were read")
    listener_mouth: float = _fitted(0.865, "A loudspeaker behind a person sounds: their change")
    listener_upper: float = _fitted(0.266, "A loudspeaker behind a person sounds: the upper face's change")
    listener_still: float = _fitted(-0.473, "A loudspeaker behind a person sounds: the mouth is still")
    listener_livelier: float = _fitted(0.182, "A loudspeaker behind a person sounds: the same beyond silence")
    listener_parting: float = _fitted(-0.327, "A loudspeaker behind a person sounds: the lips' speed")
    listener_reversal: float = _fitted(-0.381, "A loudspeaker behind a person sounds: their reversal")
    cut_with_face: float = _fitted(27.4, "A screen: the strength of a cut that took its face")
    cut_behind_face: float = _fitted(-1.35, "A screen: the strength of a cut that its face outlasted")
    cut_awaited: float = _fitted(-0.017, "A screen: its face is seen, and there has been no cut yet")
