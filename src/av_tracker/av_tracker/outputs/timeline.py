"""Keeps one output's time growing, and its ids apart, whatever a recording's clock does."""

import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from av_localization.audio.block import STEP_S, Block
from av_localization.core.time import went_back
from av_localization.errors import InputError
from av_tracker.core.estimates import Estimate
from av_tracker.pipeline import Product

LONGEST_GAP_S = 3600

_log = logging.getLogger(__name__)


def continuous(products: Iterable[Product]) -> Iterator[Product]:
    """When time goes back a new filter starts. Its times are moved to the end, and its ids above the rest."""
    shift, id_shift, next_id = 0.0, 0, 0
    latest = {Block: -math.inf, Estimate: -math.inf}
    restarted = False
    for product in products:
        kind = type(product)
        if kind in latest:
            if went_back(product.time + shift, latest[kind]):
                end = max(latest.values())
                _log.warning(
                    "At %.1f s time goes back by %.1f s. The rest follows on, with new ids.",
                    end,
                    end - shift - product.time,
                )
                # Room for the filter's first estimate, which is of the step before.
                shift, restarted = end + 2 * STEP_S - product.time, True
            if product.time + shift <= latest[kind]:
                continue
            latest[kind] = product.time + shift
        if isinstance(product, Estimate):
            id_shift, restarted = next_id if restarted else id_shift, False
            product = _moved(product, shift, id_shift) if shift else product
            next_id = max([next_id, *(track.id + 1 for track in product.tracks)])
        elif shift:
            product = replace(product, time=product.time + shift)
        yield product


def _moved(estimate: Estimate, shift: float, id_shift: int) -> Estimate:
    return replace(
        estimate,
        time=estimate.time + shift,
        tracks=tuple(replace(track, id=track.id + id_shift) for track in estimate.tracks),
        speaker_id=None if estimate.speaker_id is None else estimate.speaker_id + id_shift,
        heads=tuple(replace(head, time=head.time + shift) for head in estimate.heads),
    )


def refuse_leaps(products: Iterable[Product]) -> Iterator[Product]:
    """A video or a voice fills each gap with silence, of which a clock that was set would ask for years."""
    latest = 0.0
    for product in products:
        if isinstance(product, Block | Estimate):
            if product.time > latest + LONGEST_GAP_S:
                raise InputError(
                    f"At {latest:.1f} s the stamps leap by {(product.time - latest) / 3600:.0f} h, as when "
                    "a clock is set. Split the bag there, or leave out --video, --voices and --report."
                )
            latest = product.time
        yield product
