# avtrack track RECORDING --out results --params-file loudest.yaml
/**:
  ros__parameters:
    sound_stage: loudest:BeamPowerStage
    filter: loudest:LoudestFilter
    custom:
      least_coherence: 0.3
