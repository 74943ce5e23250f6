"""Each cue turns one kind of measurement into features. It decides nothing.

A cue's `TERMS` name, for each of its features in order, the parameter that weighs it and the discrete states
whose log likelihood it adds to. Where a cue could not have told, its features are zero.
"""
