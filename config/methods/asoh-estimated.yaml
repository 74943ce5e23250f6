# Asoh et al.: a sounding target's power γ is estimated from the signal.
/**:
  ros__parameters:
    sound_stage: asoh
    sight_stage: asoh
    filter: asoh
    asoh:
      gamma: estimated
      log_alpha: 3.15
