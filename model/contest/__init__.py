"""The contest's files: kits, submissions and the score."""
