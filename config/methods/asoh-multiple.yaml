# Asoh et al.: a sounding target's power is a mixture of γ = 1, 0.3 and 0.1.
/**:
  ros__parameters:
    sound_stage: asoh
    sight_stage: asoh
    filter: asoh
    asoh:
      gamma: multiple
      log_alpha: 3.1
