# Asoh et al.: a sounding target has the power γ = 1.
/**:
  ros__parameters:
    sound_stage: asoh
    sight_stage: asoh
    filter: asoh
    asoh:
      gamma: binary
      log_alpha: 8.1
