"""The largest input that is read. Anything larger is refused before it can fill the memory."""

MAX_CUTOFF = 100_000
MAX_MACHINES = 128  # in an episode
MAX_QUERIES = 200_000  # in a split
MAX_TICKS = 50_000_000  # in a split: the sum of its queries' cutoffs
MAX_LINE = 100_000  # characters
MAX_BYTES = 4 << 30  # of one file, and of a kit's ZIP when unpacked
MAX_METADATA_BYTES = 1 << 20
MAX_TITLE_LINES = 100  # above a header
