"""Uploads a file, and prints the most bytes that Python held meanwhile."""

import sys
import tracemalloc
from pathlib import Path

from foretaste_client import Foretaste

url, path = sys.argv[1:]
with Foretaste(url) as client, Path(path).open("rb") as file:
    tracemalloc.start()
    client.upload_file(file, kind="items")
print(tracemalloc.get_traced_memory()[1])
