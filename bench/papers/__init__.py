"""The experiments of the two published methods, on simulated scenes."""
