# Simulated scenes that stand in for the reference data's scenes of the same names.
turntable:
  duration_s: 20
  room: {rt60_s: 0.5}
  robot: {yaw_deg: {0: -5, 6: -5, 9: 25, 15: 25, 18: -5}}
  people: [{name: talker, azimuth_deg: 15, distance: 1.2, turns: [[2, 6], [8, 12], [14, 19]]}]
  loudspeakers: [{name: music, azimuth_deg: -25, distance: 1.2}]
meeting-calibration:
  duration_s: 30
  rig: &table {camera: {position: [-1, 0, 0.2], horizontal_fov_deg: 90}}
  picture: &uncalibrated {width: 640, height: 480, calibrated: false}
  people:
    - {name: walker, azimuth_deg: {0: -50, 10: 50, 20: -50, 30: 50}, distance: {0: 0.8, 30: 1.5}, height: 0.3}
meeting-chat:
  duration_s: 20
  rig: *table
  picture: *uncalibrated
  people:
    - {name: left, azimuth_deg: 35, distance: 1.1, height: 0.3, turns: [[1, 5], [11, 15]]}
    - {name: right, azimuth_deg: -30, distance: 1.2, height: 0.3, turns: [[6, 10], [16, 20]]}
party:
  duration_s: 30
  picture: {width: 640, height: 480, fps: 30}
  robot: {yaw_deg: {0: 0, 4: 50, 12: -50, 20: 50, 28: -50}}
  people:
    - {name: first, azimuth_deg: -10, turns: [[1, 4], [11, 14], [23, 25]]}
    - {name: second, azimuth_deg: 22, turns: [[3, 6], [13.5, 16], [24.5, 28]]}
    - {name: third, azimuth_deg: 60, turns: [[5.5, 8], [17, 21]]}
    - {name: walker, azimuth_deg: {0: -80, 15: -40, 30: -80}, turns: [[8, 10.5], [21, 24]]}
  loudspeakers: [{name: song, sound: song, azimuth_deg: 120, level_db: -3}]
