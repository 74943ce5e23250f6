"""What is measured on: the reference data or, without it, simulated scenes of the same kinds."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import yaml

from av_tracker.simulation.render import render
from av_tracker.simulation.scene import Scene

Table = Iterator[list[object]]
"""The header, then the rows."""
Item = TypeVar("Item")

STAND_INS: dict[str, dict[str, Any]] = yaml.safe_load(Path(__file__).with_name("scenes.yaml").read_bytes())


@dataclass(frozen=True)
class Data:
    reference: Path | None
    scratch: Path
    seeds: int = 1
    quick: bool = False

    def some(self, items: Sequence[Item]) -> Sequence[Item]:
        """All of them, but only the first and the last in a quick run."""
        return [items[0], items[-1]] if self.quick and len(items) > 2 else items

    def folders(self, kind: str) -> list[Path]:
        """The `scenes` or the `recordings` that have truth."""
        if self.reference:
            return sorted(path.parent for path in self.reference.glob(f"{kind}/*/truth.csv"))
        return [self.scene(name) for name in self.some(list(STAND_INS))] if kind == "scenes" else []

    @property
    def everyday(self) -> list[Path]:
        """For data that holds folders `KIND-SEED`."""
        return sorted(path.parent for path in self.reference.glob("*-*/truth.csv")) if self.reference else []

    def has_scene(self, name: str) -> bool:
        return name in STAND_INS or bool(self.reference and (self.reference / "scenes" / name).is_dir())

    def scene(self, name: str) -> Path:
        if self.reference and (self.reference / "scenes" / name).is_dir():
            return self.reference / "scenes" / name
        return self.simulate(STAND_INS[name], name)

    def simulate(self, scene: Scene | dict[str, Any], name: str = "") -> Path:
        """The scene's folder, which is rendered once."""
        scene = Scene.model_validate(scene)
        if self.quick:
            scene = scene.model_copy(update={"duration_s": min(scene.duration_s, 6.0)})
        folder = self.scratch / "scenes" / (name or sha256(scene.model_dump_json().encode()).hexdigest())
        if not folder.exists():
            render(scene, folder)
        return folder

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def without_video(self, recording: Path) -> Path:
        folder = self.new_folder()
        for file in recording.iterdir():
            if file.stem != "video":
                (folder / file.name).symlink_to(file.resolve())
        return folder


def print_table(table: Table) -> None:
    """As Markdown, each row as soon as it is measured."""
    for number, row in enumerate(table):
        cells = (f"{round(cell, 3):g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
        if number == 0:
            print("|---" * len(row) + "|")


def by_kind(folders: Iterable[Path]) -> dict[str, list[Path]]:
    """Those named `KIND-SEED` by their kind. Any other is a kind of its own."""
    kinds: dict[str, list[Path]] = {}
    for folder in folders:
        kind, _, seed = folder.name.rpartition("-")
        kinds.setdefault(kind if seed.isdigit() else folder.name, []).append(folder)
    return kinds
