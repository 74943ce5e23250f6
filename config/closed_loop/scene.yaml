# Three people talk in turn. The head looks once at a talking radio, and not again.
duration_s: 21
seed: 1
room: {rt60_s: 0.35}
picture: {width: 400, height: 300}
robot: {motor_db: -32}
people:
  - {name: ahead, face: 0, voice: 0, azimuth_deg: 5, distance: 1.2, turns: [[1, 3.6], [15.5, 20]]}
  - {name: left, face: 1, voice: 1, azimuth_deg: 60, distance: 1.2, height: 0.05, turns: [[4, 7.2]]}
  - {name: right, face: 2, voice: 2, azimuth_deg: -40, distance: 1.3, height: 0.15, turns: [[11.5, 15]]}
loudspeakers:
  - {name: radio, sound: speech, voice: 3, azimuth_deg: 110, level_db: -3, turns: [[7.5, 11.3], [17, 21]]}
