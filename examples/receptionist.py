"""A receptionist: python examples/receptionist.py, beside `robot.launch.py voices:=true`.

It sends its words to a speech synthesiser on `say`, where an empty text means stop. The synthesiser says on
`robot_speaking` whether it is speaking. See docs/dialogue.md.
"""

import rclpy
from av_msgs.msg import LookAt, People, Person, PersonEvent, SpeechEvent, Utterance
from rclpy.node import Node
from std_msgs.msg import Bool, String

WORDS = {PersonEvent.ARRIVED: "Hello!", PersonEvent.RETURNED: "Welcome back!", PersonEvent.LEFT: "Goodbye!"}


class Receptionist(Node):
    def __init__(self) -> None:
        super().__init__("receptionist")
        self.people: dict[int, Person] = {}
        self.speaking = False
        self.voice = self.create_publisher(String, "say", 10)
        self.gaze = self.create_publisher(LookAt, "attention/look_at", 10)
        self.create_subscription(People, "people", self.note_people, 1)
        self.create_subscription(Bool, "robot_speaking", self.note_speaking, 10)
        self.create_subscription(PersonEvent, "person_events", self.greet, 10)
        self.create_subscription(SpeechEvent, "speech_events", self.give_way, 10)
        self.create_subscription(Utterance, "utterances", self.answer, 10)

    def note_people(self, message: People) -> None:
        self.people = {person.track.id: person for person in message.people}

    def note_speaking(self, message: Bool) -> None:
        self.speaking = message.data

    def greet(self, event: PersonEvent) -> None:
        if event.type in WORDS:
            self.say(WORDS[event.type], event.person.track.id)

    def give_way(self, event: SpeechEvent) -> None:
        if event.type == SpeechEvent.START and self.speaking:
            self.say("", event.track.id)

    def answer(self, utterance: Utterance) -> None:
        person = self.people.get(utterance.track.id)
        if person and person.p_facing_in_speech >= 0.5:  # False for NaN: someone who was not seen.
            # Here a real one gives utterance.samples to a speech recogniser, and chooses its answer.
            self.say("Please take a seat. Someone will be with you shortly.", person.track.id)
            self.gaze.publish(LookAt(type=LookAt.PERSON, id=person.track.id))

    def say(self, text: str, to: int) -> None:
        print(f"To person {to}: {text or '(stops)'}", flush=True)
        self.voice.publish(String(data=text))


rclpy.init()
try:
    rclpy.spin(Receptionist())
except KeyboardInterrupt:
    pass
except Exception:
    # Ctrl-C shuts rclpy down from another thread, so whichever call comes next may fail.
    if rclpy.ok():
        raise
