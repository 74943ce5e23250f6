# Three people talk in turn. The head looks once at a talking radio, and not again.
duration_s: 24
seed: 1
room: {rt60_s: 0.35}
picture: {width: 480, height: 360}
robot: {motor_db: -32}
people:
  - {name: ahead, face: 0, voice: 0, azimuth_deg: 5, distance: 1.3, turns: [[1, 3.6], [20, 23]]}
  - {name: left, face: 1, voice: 1, azimuth_deg: 65, distance: 1.3, height: 0.05, turns: [[4, 7.2], [15.5, 19]]}
  - {name: right, face: 2, voice: 2, azimuth_deg: -35, distance: 1.4, height: 0.15, turns: [[11.5, 15]]}
loudspeakers:
  - {name: radio, sound: speech, voice: 3, azimuth_deg: 120, distance: 1.7, turns: [[7.5, 11.3], [17, 24]], level_db: -3}
