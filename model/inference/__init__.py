"""The joint model: Bayesian inference over rules, flips, the hot state and offsets."""
