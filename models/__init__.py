"""Arrays in, arrays out: the models, without HTTP, SQL or printing. No name in here is public."""

import time

# A source file that has changed since then may not be what this process runs.
IMPORTED_AT_NS = time.time_ns()
