# For a Raspberry Pi or the like: about half the CPU. docs/default-method.md says what it gives up.
# Give it to a launch file as params_file, or to avtrack as --params-file.
/**:
  ros__parameters:
    sight:
      rate_hz: 5.0
      search_hz: 1.0
    targets:
      particles: 32
