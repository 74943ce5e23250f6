"""The default filter: a labelled multi-Bernoulli tracker. `docs/default-method.md` has its equations."""
