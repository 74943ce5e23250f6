"""The interface of outputs."""

from typing import Protocol

from av_tracker.pipeline import Product


class Output(Protocol):
    """A streaming consumer of a run's products. Use it within `contextlib.closing`."""

    def take(self, product: Product) -> None:
        """Products come in the order of `Pipeline.run`. Kinds that are of no use are ignored."""

    def close(self) -> None:
        """Finish the files."""
