"""Time and memory of `foretaste export recommendations`, on the database in FORETASTE_DATABASE_URL."""

import os
import tempfile
from pathlib import Path

from harness import run

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "lists.csv")
        cost = run(os.environ, "export", "recommendations", path)
        with path.open() as file:
            users = (sum(1 for _ in file) - 1) // 10
    print(f"{users:,} users: {cost} in the largest process; {users / cost.seconds:,.0f} users a second")
