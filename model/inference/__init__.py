"""From an episode and a mechanism to a posterior. `infer.py` is the place to start reading."""
