"""Settings of the simulated head's node."""

from av_localization.declaration import Section, setting


class SimulationSettings(Section):
    scene: str = setting("", "A scene file; empty for the bundled one. The node's rig replaces the scene's")
    speed: float = setting(1.0, "How fast simulated time runs, if the machine keeps up", gt=0, le=10)
