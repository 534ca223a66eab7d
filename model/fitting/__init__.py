"""From episodes to a mechanism. `search.py` is the place to start reading."""
