"""The joint particle filter of Asoh et al."""
