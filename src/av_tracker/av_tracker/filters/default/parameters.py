"""The default filter's numbers. `python -m bench.fit` rewrites those that are `_fitted`."""

from dataclasses import dataclass, field
from typing import Any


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
    jump: float = _set(0.03, "The chance that an unseen source has moved to a clear peak beside it")

    # Measurements
    faint_share: float = _set(0.05, "A faint source's snapshots for each diffuse one")
    clutter_scale: float = _set(8.0, "How much a direction's clutter discounts its log likelihood ratio")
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
        (3.15, -0.11, -1.13, -1.54, -0.6, -1.36, -1.3, -0.35, -2.1),
        "One person to two: a constant, then brightness and hue of hair, skin, clothes and the light",
    )
    stays: float = _set(0.5, "The odds that a new track is one that was thought to be near")
    strays: float = _set(0.5, "The odds that it is somebody who has just strayed")
    strays_s: float = _set(8.0, "How long those odds last", "s")
    returns: float = _set(0.2, "The odds that it is any one person who has been here")
    facing_deg: float = _set(14.0, "A face that is turned less is towards the robot", "deg")
    facing_spread_deg: float = _set(4.0, "How unsure that limit is", "deg")

    # The kind of a new track, as odds against clutter
    person: float = _fitted(0.0105, "A person")
    shadowed: float = _set(0.003, "A person with a loudspeaker behind them")
    loudspeaker: float = _fitted(0.000369, "A loudspeaker with a voice")
    screen: float = _fitted(0.000281, "A screen")
    noise: float = _fitted(0.00561, "Music, a fan or any other source without a voice")
    motor: float = _set(0.002, "The robot's motor or fan")
    own_voice: float = _set(0.001, "The robot's loudspeaker")

    # Probabilities in one step
    born_sounding: float = _fitted(0.313, "A new track sounds")
    onset: float = _fitted(0.0188, "A silent source starts")
    offset: float = _fitted(0.0447, "A person, loudspeaker or screen falls silent")
    noise_offset: float = _fitted(0.00252, "A source without a voice falls silent")
    clutter_onset: float = _set(0.2, "Clutter starts")
    clutter_offset: float = _set(0.3, "Clutter stops")
    robot_onset: float = _set(0.02, "The robot starts to sound")
    robot_offset: float = _set(0.05, "The robot falls silent")
    not_speech: float = _fitted(0.053, "A person's sound is not speech")
    song: float = _fitted(0.112, "Music has a voice in it")
    speech_in_front: float = _set(
        0.15, "The sound at a person with a loudspeaker behind them is the person's"
    )
    switch: float = _fitted(0.0532, "That is drawn anew while the sound goes on")
    emergence: float = _fitted(0.00613, "The kind of clutter is drawn anew")
    change: float = _fitted(0.00108, "The kind of anything else is, while it sounds")
    death: float = _fitted(0.00106, "A person is gone")
    shadow_begins: float = _fitted(0.000116, "A loudspeaker comes to be behind a person")
    shadow_ends: float = _fitted(0.000265, "It ceases to be")

    # Log likelihood for each unit of a cue's feature
    sound_bias: float = _fitted(-0.986, "Sounding: constant")
    sound_strength: float = _fitted(
        0.765, "Sounding: its log likelihood ratio against its clutter, compressed"
    )
    sound_count: float = _fitted(0.0937, "Sounding: the log of its snapshots")
    sound_rising: float = _fitted(-0.216, "Sounding: the share of all bins that rise")
    sound_masking: float = _fitted(0.177, "Sounding: the log of the other tracks' snapshots")
    sound_masked_strength: float = _fitted(-0.0719, "Sounding: strength times masking")
    sound_usual_strength: float = _fitted(-0.306, "Sounding: its usual strength")
    sound_steady: float = _fitted(-0.131, "Sounding: the strength of its steady snapshots")
    speech_bias: float = _fitted(0.389, "Speech: constant")
    speech_strength: float = _fitted(-0.115, "Speech: strength")
    speech_clear: float = _fitted(0.18, "Speech: strength beyond that of chance")
    speech_usual_strength: float = _fitted(-0.0544, "Speech: its usual strength")
    silent_bias: float = _fitted(-0.172, "Exists in silence: constant")
    source_bias: float = _fitted(0.0274, "A source, not clutter: constant")
    source_strength: float = _fitted(0.361, "A source: strength")
    source_clear: float = _fitted(0.892, "A source: strength beyond that of chance")
    source_share: float = _fitted(0.124, "A source: strength times its snapshots for each diffuse one")
    source_clarity: float = _fitted(0.0484, "A source: the log of the most snapshots for each diffuse one")
    source_dominance: float = _fitted(
        0.0874, "A source: strength times its share of the strongest's snapshots"
    )
    source_room: float = _fitted(-0.0811, "A source: the room's clutter")
    source_murmur: float = _set(-4.0, "A source that was never seen: strength times the room's murmur")
    source_echo: float = _fitted(-0.212, "A source: its correlation with a stronger one")
    source_beside: float = _fitted(-1.48, "A source: strength at the azimuth of a stronger one")
    distant_steep: float = _fitted(-4.35, "A source in the room: strength from steeply above or below")
    motor_turning_strength: float = _set(0.3, "The motor sounds: strength while the head turns")
    machine_bias: float = _fitted(0.501, "A machine sounds: constant")
    machine_clear: float = _fitted(0.0559, "A machine sounds: strength beyond that of chance")
    machine_steady: float = _fitted(-0.775, "A machine sounds: the strength of its steady snapshots")
    machine_steady_dominance: float = _fitted(
        0.976, "A machine sounds: that times its share of the strongest's"
    )
    beam_bias: float = _fitted(0.515, "Sounding: the voice detector listened here")
    voice_bias: float = _fitted(0.514, "A voice: constant")
    voice_yes: float = _fitted(0.541, "A voice: the detector's log odds for speech")
    voice_no: float = _fitted(-0.778, "A voice: its log odds against")
    voice_pure_yes: float = _fitted(0.995, "A voice: those for, times the track's share of all snapshots")
    voice_pure_no: float = _fitted(0.0803, "A voice: those against, times that share")
    echo_voice_yes: float = _fitted(0.905, "Clutter sounds: the log odds for speech")
    motor_bias: float = _set(-0.15, "The motor or fan sounds: constant")
    motor_turning: float = _set(0.25, "The motor or fan sounds: the head turns")
    own_voice_bias: float = _set(-0.3, "The robot's voice: constant")
    own_voice_announced: float = _set(1.3, "The robot's voice: it speaks, and no other track is its voice")
    robot_carried: float = _set(1.0, "The robot: how much better the sound fits having turned along")
    head_bias: float = _fitted(-1.68, "Shows a head: one is assigned to it")
    head_score: float = _fitted(4.32, "Shows a head: the face detector's confidence")
    head_body_score: float = _fitted(3.7, "Shows a head: the body detector's confidence")
    missed_in_whole: float = _set(-3.0, "Shows a head: a search of the whole picture found no face")
    missed_close_up: float = _set(-3.0, "Shows a head: a close look found no face")
    missed_body: float = _set(-5.0, "Shows a head: a search found no body")
    missed_again_silent: float = _fitted(-0.532, "A silent person who was seen: a search found nothing")
    missed_again_sounding: float = _fitted(0.379, "The same for one who sounds")
    scattered: float = _fitted(-0.276, "Exists in silence: the share of its particles that have strayed")
    scattered_sounding: float = _fitted(-0.492, "Exists and sounds: the same")
    glimpsed: float = _fitted(-0.127, "Exists in silence: it was seen only briefly, and is not now")
    moving: float = _fitted(-7.62, "A device: its speed")
    lips_bias: float = _fitted(-0.208, "Speech: the mouth's pixels were read")
    lips_mouth: float = _fitted(1.44, "Speech: their change")
    lips_upper: float = _fitted(-0.646, "Speech: the upper face's change")
    lips_livelier: float = _fitted(0.247, "Speech: the mouth's change beyond its own in silence")
    lips_opening_bias: float = _fitted(0.167, "Speech: the mouth's opening was read")
    lips_opening: float = _fitted(0.379, "Speech: its change")
    listener_bias: float = _fitted(
        0.0753, "A loudspeaker behind a person sounds: the mouth's pixels were read"
    )
    listener_mouth: float = _fitted(1.13, "A loudspeaker behind a person sounds: their change")
    listener_upper: float = _fitted(-0.429, "A loudspeaker behind a person sounds: the upper face's change")
    listener_livelier: float = _fitted(
        -0.298, "A loudspeaker behind a person sounds: the same beyond silence"
    )
    listener_opening_bias: float = _fitted(
        0.198, "A loudspeaker behind a person sounds: the mouth's opening was read"
    )
    listener_opening: float = _fitted(0.125, "A loudspeaker behind a person sounds: its change")
    cut_with_face: float = _fitted(45.0, "A screen: the strength of a cut that took its face")
    cut_behind_face: float = _fitted(-0.976, "A screen: the strength of a cut that its face outlasted")
