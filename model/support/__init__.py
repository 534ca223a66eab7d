"""Plumbing that knows nothing of slot machines."""
