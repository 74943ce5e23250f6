"""Recording folders and bags as one stream of inputs."""
