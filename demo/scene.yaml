# The demo's recording: avtrack simulate demo/scene.yaml --out demo/recording
# Two people talk over a radio, which stays a loudspeaker after the head has turned away from it.
duration_s: 15
seed: 2
noise_db: -50
room: {rt60_s: 0.4}
picture: {width: 640, height: 480}
robot:
  yaw_deg: {0: -14, 6: -14, 8: 30, 11.5: 30, 13.5: 2}
people:
  - {name: first, face: 1, voice: 1, azimuth_deg: 4, distance: 1.3, turns: [[1.5, 6], [12, 14.8]]}
  - {name: second, face: 0, voice: 0, azimuth_deg: {9: 48, 14: 30}, distance: 1.5, height: 0.2, turns: [[6.5, 11.5]]}
loudspeakers:
  - {name: radio, sound: speech, voice: 5, azimuth_deg: -34, distance: 1.8, level_db: -3}
