"""Geometry, the lens, time, and what goes into and comes out of a stage."""
