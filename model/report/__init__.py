"""What the model found, as one self-contained HTML page."""
