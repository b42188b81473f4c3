"""The sizes past which a campaign is refused at once."""

MAX_FILE_BYTES = 1_000_000
MAX_NESTING = 20
MAX_VALUES = 50_000  # keys and values in the file, with every alias expanded
MAX_ARMS = 1_000
MAX_UNITS = 200_000
