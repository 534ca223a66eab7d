"""The contest's files: kits, submissions, the score and the entry ZIP."""
