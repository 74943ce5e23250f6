"""The importance particle filter of Gatica-Perez et al."""
