"""Other forecasters: yardsticks, and fallbacks for worlds outside the joint model."""
