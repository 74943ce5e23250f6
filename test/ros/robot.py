"""A robot's drivers, played from a recording no faster than the nodes keep up."""

import math
import time
from dataclasses import replace
from functools import cache
from itertools import chain

import numpy as np
from av_msgs import msg as av_msgs

from av_localization.config.rig import save_rig
from av_localization.core.evidence import SightEvidence, SoundEvidence
from av_localization.core.inputs import Frame
from av_localization.ros.messages import from_stamp, message_class
from av_tracker.core.estimates import Estimate
from av_tracker.core.settings import Settings
from av_tracker.evaluation import evaluate
from av_tracker.outputs.tables import TrackTable
from av_tracker.recordings.bag.encoder import Encoder
from av_tracker.recordings.opening import open_recording
from av_tracker.recordings.protocol import EPOCH, due
from av_tracker.ros.fields import filled
from av_tracker.ros.messages import from_tracks

NODES = ("sound", "vision", "tracker")
LEAD_S = {"sound": 0.25, "vision": 0.35, "tracker": 0.45}
"""How far the drivers may run ahead of each node's output."""
GIVE_UP_S = 5
"""A lost message must not stop the drivers for good."""


@cache
def load(folder):
    recording = open_recording(folder, Settings())
    return recording.rig, [
        item for item in recording.inputs() if not isinstance(item, Frame) or item.image.size
    ]


def seconds(message):
    """A message's stamp on the recording's time line."""
    return round(from_stamp(message.header.stamp) - EPOCH, 3)


def score(folder, estimates, out):
    out.mkdir()
    table = TrackTable(out / "tracks.csv")
    for estimate in estimates:
        table.take(estimate)
    table.close()
    return evaluate(folder, out)


def speech_at(estimates, azimuth_deg, start, end):
    """The share of the estimates between two times that have one speaker, within 10° of the azimuth."""
    speakers = [
        [math.degrees(t.azimuth) for t in e.tracks if t.speaking] for e in estimates if start <= e.time <= end
    ]
    assert speakers
    return np.mean([len(found) == 1 and abs(found[0] - azimuth_deg) < 10 for found in speakers])


class Robot:
    """`alter` turns each encoder `Message` into the list of those that are published in its place.

    `delay_s` makes the camera's stamps that much late, and says so in the rig.
    """

    def __init__(self, graph, folder, namespace="", reliable=True, compressed=False, alter=None, delay_s=0.0):
        self.graph, self.folder, self.namespace, self.reliable = graph, folder, namespace, reliable
        self.alter = alter or (lambda message: [message])
        rig, self.inputs = load(folder)
        self.rig = rig.model_copy(update={"camera": rig.camera.model_copy(update={"delay_s": delay_s})})
        self._rig_path = graph.folder / f"rig{namespace}.yaml"
        save_rig(self.rig, self._rig_path)
        self.time = self._paced_from = 0.0
        self._encoder = Encoder(self.rig, compressed=compressed)
        self._compressed, self._publishers, self._stalls = compressed, {}, 0
        self.sounds = self.listen(av_msgs.SoundEvidence, "sound_evidence")
        self.sights = self.listen(av_msgs.SightEvidence, "sight_evidence")
        self.tracks = self.listen(av_msgs.Tracks, "tracks")
        self._outputs = dict(zip(NODES, (self.sounds, self.sights, self.tracks), strict=True))

    @property
    def estimates(self):
        return [replace(from_tracks(message), time=seconds(message)) for message in self.tracks]

    def listen(self, kind, topic):
        return self.graph.listen(kind, self._full(topic))

    def start(self, executable, parameters=None, **options):
        parameters = {"rig": self._rig_path} | (parameters or {})
        return self.graph.start(executable, parameters, namespace=self.namespace, **options)

    def plug_in(self):
        """Advertise every topic, and publish what is latched."""
        encoder = Encoder(self.rig, compressed=self._compressed)
        for item in self.inputs[:50]:
            for message in chain.from_iterable(map(self.alter, encoder.encode(item))):
                self._publisher(message)
                if message.latched:
                    self.publish(message)

    def unplug(self):
        while self._publishers:
            self.graph.node.destroy_publisher(self._publishers.popitem()[1])

    def wait_for(self, *nodes, topics=()):
        """Until the named topics have a matched subscriber, and the nodes have reported since."""
        owners = {self._full(node).lstrip("/") for node in nodes or NODES}
        self.graph.until(lambda: all(self._publishers[topic].get_subscription_count() for topic in topics))
        self.graph.reporters -= owners
        self.graph.until(lambda: owners <= self.graph.reporters)

    def wait_for_discovery(self, *inputs):
        """Until the inputs with these diagnostics have found their publishers."""
        self.graph.until(lambda: all(self.graph.values(name)["published"] == "True" for name in inputs))

    def ready(self, *nodes):
        """Plug in, and wait until the nodes listen."""
        self.plug_in()
        words = {"sound": "audio", "vision": "image", "tracker": "joint"}
        topics = [topic for topic in self._publishers if any(words[node] in topic for node in nodes or NODES)]
        self.wait_for(*nodes, topics=topics)
        return self

    def play(self, end=math.inf, pace=NODES, inputs=None):
        """Go on to the time `end`, in step with the nodes named in `pace`; with none, in real time."""
        start, began = self.time, time.monotonic()
        self._paced_from = start
        for item in self.inputs if inputs is None else inputs:
            if start <= due(item) < end:
                self.time = max(self.time, due(item))
                if pace:
                    self._keep_pace(pace)
                else:
                    self.graph.until(lambda: time.monotonic() - began >= self.time - start)
                self._send(item)
        self._keep_pace(pace)
        self.time = end

    def play_beside(self, pipeline):
        """Each input waits for the evidence of the one before, so the machine's load changes no order.

        Returns the estimates that the offline pipeline makes of the same inputs.
        """
        products = []
        for item in self.inputs:
            self._send(item)
            for product in pipeline.push(item):
                products.append(product)
                if isinstance(product, SoundEvidence | SightEvidence):
                    got = self.sounds if isinstance(product, SoundEvidence) else self.sights
                    self._wait(lambda got=got, due=product.time - 0.002: got and seconds(got[-1]) > due)
        estimates = [product for product in products if isinstance(product, Estimate)]
        self._wait(lambda: self.tracks and seconds(self.tracks[-1]) > estimates[-1].time - 0.002)
        return estimates

    def publish(self, message):
        publisher = self._publisher(message)
        publisher.publish(filled(publisher.msg_type(), message.fields))

    def _send(self, item):
        for message in chain.from_iterable(map(self.alter, self._encoder.encode(item))):
            self.publish(message)

    def _keep_pace(self, nodes):
        start = self._paced_from

        def caught_up(node):
            reached = seconds(self._outputs[node][-1]) if self._outputs[node] else start
            # After a jump back, the newest output is still that of the lap before.
            return self.time - LEAD_S[node] <= (max(reached, start) if reached < self.time + 1 else start)

        self._wait(lambda: all(map(caught_up, nodes)))

    def _wait(self, condition):
        deadline = time.monotonic() + GIVE_UP_S
        self.graph.until(lambda: condition() or time.monotonic() > deadline)
        if not condition():
            self._stalls, self._paced_from = self._stalls + 1, self.time
        assert self._stalls < 8, f"stalled at {self.time} s\n{self.graph.logs}"

    def _publisher(self, message):
        if message.topic not in self._publishers:
            self._publishers[message.topic] = self.graph.publisher(
                message_class(message.type),
                message.topic if message.topic.startswith("/tf") else self._full(message.topic),
                reliable=self.reliable or message.latched,
                latched=message.latched,
                depth=1 if message.latched else 100,
            )
        return self._publishers[message.topic]

    def _full(self, name):
        return f"/{self.namespace}/{name.lstrip('/')}".replace("//", "/")
