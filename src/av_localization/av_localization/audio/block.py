"""The unit of sound that every stage works on."""

from dataclasses import dataclass

from av_localization.core.geometry import Array

RATE = 16_000
STEP_S = 0.1
BLOCK_SAMPLES = round(RATE * STEP_S)


@dataclass(frozen=True, eq=False)
class Block:
    """`STEP_S` of the rig's microphones at `RATE`.

    Blocks are centred on whole steps from the first sample of the stream, so the first is half absent.
    """

    time: float
    """The centre."""
    samples: Array
    """(M, BLOCK_SAMPLES) float32, zero where absent."""
    present: Array
    """(BLOCK_SAMPLES,) False for samples that were lost."""
    healthy: Array
    """(M,) False for a microphone that is not to be used."""
    playing: bool = False
    """Whether the robot plays something, or its echo still rings. The samples hold what is left of that."""
