"""Reads measured array responses from a SOFA file (AES69) of impulse responses."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from av_localization.core.geometry import Array, normalised, unit_vectors
from av_localization.errors import InputError

MOST_VALUES = 100_000_000
"""Directions x microphones x taps. A dense measurement of 16 microphones has a tenth of this."""


@dataclass(frozen=True, eq=False)
class Responses:
    directions: Array
    """(N, 3) unit vectors in the array frame."""
    impulses: Array
    """(N, M, taps)."""
    delays: Array
    """(N or 1, M) samples that were taken off the front of each impulse response."""
    rate: float

    def at(self, frequencies: Array) -> Array:
        """The frequency responses (bins, N, M)."""
        per_sample = -2j * np.pi * frequencies / self.rate
        spectra = self.impulses @ np.exp(np.arange(self.impulses.shape[-1])[:, None] * per_sample)
        return np.moveaxis(spectra * np.exp(self.delays[..., None] * per_sample), -1, 0)


def read_responses(path: Path, microphones: int) -> Responses:
    """The file's receivers are the rig's microphones, in order, and its listener looks along x."""
    import h5py  # Few rigs need it.

    try:
        with h5py.File(path) as file:
            impulses, sources = file["Data.IR"], file["SourcePosition"]
            if impulses.size > MOST_VALUES:
                raise InputError(f"{path} has over {MOST_VALUES:,} values; keep fewer directions or taps")
            if impulses.shape[:-1] != (len(sources), microphones):
                raise InputError(
                    f"{path}: Data.IR has the shape {impulses.shape}; it needs a response for each of the "
                    f"{len(sources)} source positions and each of the rig's {microphones} microphones"
                )
            directions = sources[:]
            if np.bytes_(sources.attrs["Type"]).lower() == b"spherical":
                directions = unit_vectors(*np.radians(directions[:, :2]).T)
            rate = float(file["Data.SamplingRate"][0])
            responses = Responses(normalised(directions), impulses[:], file["Data.Delay"][:], rate)
    except (OSError, KeyError) as error:
        raise InputError(
            f"{path} is no SOFA file of impulse responses ({error}); mend array.responses"
        ) from None
    if not (np.isfinite(responses.impulses).all() and responses.impulses.any(axis=(1, 2)).all()):
        raise InputError(f"{path} has empty or invalid impulse responses; remove those measurements")
    return responses
