# Lets the attention node move the simulated head.
/**:
  ros__parameters:
    attention:
      enabled: true
      controller: position
      pan: {joint: head_pan, min_deg: -170.0, max_deg: 170.0}
      tilt: {joint: head_tilt}
