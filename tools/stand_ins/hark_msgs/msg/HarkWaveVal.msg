float32[] wavedata
