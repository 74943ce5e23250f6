# Asoh's set-up: a talker and music, and a head that turns until the loudspeaker is out of view.
turntable:
  duration_s: 30
  room: {rt60_s: 0.5}
  robot: {yaw_deg: {11: 0, 13: 30, 21: 30, 23: 0}}
  people:
    - {name: talker, azimuth_deg: 15, distance: 1.3, turns: [[1.5, 4], [5.5, 9], [11, 14], [16, 19], [21, 24], [25.5, 28]]}
  loudspeakers: [{name: music, azimuth_deg: -23, distance: 1.5, height: 0}]
# The same set-up with other people and rooms. None of these was used to choose α.
conditions:
  Talker at 1 m, RT60 0.3 s: &short
    duration_s: 14
    seed: 1
    room: {rt60_s: 0.3}
    robot: {yaw_deg: {0: -4, 7: 4, 14: -4}}
    people:
      - &talker {name: talker, face: 1, voice: 1, azimuth_deg: -16, distance: 1, turns: [[1.5, 4], [5.5, 8], [10, 12.5]]}
    loudspeakers: [{name: music, azimuth_deg: 20, distance: 1.5, height: 0}]
  Talker at 1.3 m, RT60 0.5 s:
    {<<: *short, seed: 2, room: {rt60_s: 0.5}, people: [{<<: *talker, face: 2, voice: 2, distance: 1.3}]}
  The same without music:
    {<<: *short, seed: 2, room: {rt60_s: 0.5}, people: [{<<: *talker, face: 2, voice: 2, distance: 1.3}], loudspeakers: []}
  Talker at 1.7 m, RT60 0.6 s:
    {<<: *short, seed: 3, room: {rt60_s: 0.6}, people: [{<<: *talker, face: 4, voice: 4, distance: 1.7}]}
# Gatica-Perez's: an array on a table, and an uncalibrated CIF camera on the wall behind it.
calibration:
  duration_s: 26
  <<: &meeting
    room: {origin: [2.5, 2.9, 0.8], rt60_s: 0.35}
    rig: {camera: {position: [-0.8, 0.1, 0.6], horizontal_fov_deg: 75}}
    picture: {width: 352, height: 288, fps: 25, calibrated: false}
  people:
    - name: walker
      azimuth_deg: {0: -45, 9: 45, 18: -45, 26: 35}
      distance: 1.4
      height: {8: 0.85, 9.5: 0.5, 17.5: 0.5, 19: 0.85}
walk:
  <<: *meeting
  duration_s: 9
  people:
    - {name: walker, face: 3, voice: 1, azimuth_deg: {0: -40, 5: 35, 9: -10}, distance: 1.4, height: 0.85,
       turns: [[0.3, 2.5], [3.5, 5.5], [6.5, 8]]}
# 1 m/s, with sudden turns in the pauses.
brisk walk:
  <<: *meeting
  duration_s: 6
  people:
    - {name: walker, face: 2, voice: 1, azimuth_deg: {0: -42, 2: 42, 4: -42, 6: 42}, distance: 1.4, height: 0.85,
       turns: [[0.4, 1.2], [2.6, 3.4], [4.6, 5.4]]}
clutter:
  <<: *meeting
  duration_s: 12
  people:
    - {name: talker, face: 2, voice: 2, azimuth_deg: 8, distance: 1.3, height: 0.85, turns: [[0.5, 3], [5, 7], [9, 11]]}
    - {name: passer, face: 3, azimuth_deg: {0: -30, 3: 35, 6: -30, 9: 35, 12: -30}, distance: 1.9, height: 0.85, turns: []}
chat:
  <<: *meeting
  duration_s: 14
  people:
    - {name: centre, face: 1, voice: 3, azimuth_deg: 0, distance: 1.3, height: 0.5, turns: [[1, 5]]}
    - {name: right, face: 4, voice: 4, azimuth_deg: -35, distance: 1.4, height: 0.5, turns: [[5.5, 9]]}
    - {name: left, face: 5, voice: 5, azimuth_deg: 38, distance: 1.4, height: 0.5, turns: [[9.5, 13]]}
