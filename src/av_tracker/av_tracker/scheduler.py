"""Orders evidence and poses by stamp and drives the filter, live and offline alike."""

from av_localization.audio.block import STEP_S
from av_localization.evidence import SightEvidence, SoundEvidence
from av_localization.inputs import HeadAngle, RobotSpeaking, Transform
from av_localization.rig import Rig
from av_tracker.estimates import Estimate
from av_tracker.filters.interface import Moment, View, make_filter
from av_tracker.poses import PoseHistory
from av_tracker.settings import Settings

News = SoundEvidence | SightEvidence | Transform | HeadAngle | RobotSpeaking


class Scheduler:
    """Sound sets the pace and is never held up. Without sound, sight does."""

    def __init__(self, rig: Rig, settings: Settings) -> None:
        self.filter = make_filter(rig, settings)
        self.poses = PoseHistory(rig, settings.frames)
        self._sights: list[SightEvidence] = []
        self._robot_speaking = False

    def push(self, news: News) -> list[Estimate]:
        if isinstance(news, SoundEvidence):
            due = [s for s in self._sights if s.time <= news.time + STEP_S / 2]
            self._sights = self._sights[len(due) :]
            views = tuple(View(sight, self.poses.camera(sight.time)) for sight in due)
            poses = self.poses.array(news.time), self.poses.camera(news.time)
            estimate = self.filter.step(Moment(news.time, *poses, news, views, self._robot_speaking))
            return [estimate] if estimate else []
        if isinstance(news, SightEvidence):
            self._sights.append(news)
        elif isinstance(news, RobotSpeaking):
            self._robot_speaking = news.speaking
        else:
            self.poses.add(news)
        return []

    def finish(self) -> list[Estimate]:
        estimate = self.filter.finish()
        return [estimate] if estimate else []
