"""Learning from spins: rule discovery, hard EM and choosing among fits."""
