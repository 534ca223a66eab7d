"""Building an entry, checking it, and rehearsing the organizers' rerun."""
