"""The other methods: yardsticks for the joint model, and fallbacks for worlds that it misses."""
