"""How tracks and times are named and coloured, in every picture and page."""

from av_tracker.core.estimates import YES, Track

Colour = tuple[int, int, int]

# From the Okabe-Ito palette, which stays distinct to colour-blind eyes. Red, green, blue.
COLOURS: dict[str, Colour] = {
    "speaking": (0, 200, 140),
    "person": (86, 180, 233),
    "sound": (230, 159, 0),
    "silent": (170, 170, 170),
}


def kind(track: Track) -> str:
    """One of the keys of `COLOURS`."""
    if track.speaking:
        return "speaking"
    if track.p_human >= YES:
        return "person"
    return "sound" if track.p_sounding >= YES else "silent"


def label(track: Track) -> str:
    return f"{track.id} {kind(track)}"


def clock(seconds: float) -> str:
    """m:ss, or h:mm:ss from an hour on."""
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"
