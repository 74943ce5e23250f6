# Gatica-Perez et al.: an importance particle filter that follows the speaker's head for a fixed camera.
/**:
  ros__parameters:
    sound_stage: gatica-perez
    sight_stage: gatica-perez
    filter: gatica-perez
