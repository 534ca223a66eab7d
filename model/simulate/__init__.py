"""From a world to episodes with known answers, and to whole kits."""
