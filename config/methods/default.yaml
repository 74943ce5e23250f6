# Votes of time-frequency bins, faces, lips and voice, fused by one particle set for each target.
/**:
  ros__parameters:
    sound_stage: default
    sight_stage: default
    filter: default
