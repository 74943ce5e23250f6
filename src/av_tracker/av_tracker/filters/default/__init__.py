"""The default filter: particles for each target, with its yes-or-no states summed out exactly."""
