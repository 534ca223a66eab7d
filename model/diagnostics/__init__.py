"""Does a model explain some histories? Tests that need no answers, and their verdict."""
