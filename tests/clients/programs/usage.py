"""A customer's program, which must pass `mypy --strict` and then run."""

import io
import math
import os
import sys

from foretaste_client import Foretaste, JobFailedError, paginate, types

client = Foretaste(sys.argv[1], os.environ["FORETASTE_ADMIN_KEY"])
books = [f"book-{number}" for number in range(5)]

# The proxy refuses the first try, so the file is sent again, from where it stood.
file = io.BytesIO(b"skipped\nitem,title,categories\n" + "".join(f"{b},Novel,Books\n" for b in books).encode())
file.readline()
job = client.wait_for_job(client.upload_file(file, kind="items", name="books.csv")["id"], interval=0.05)
assert job["status"] == "succeeded"

try:
    bad = client.upload_file(
        b"user,item,rating\nu,i,what\n", kind="ratings", not_rated=["-", "?"], dry_run=True
    )
    client.wait_for_job(bad["id"], interval=0.05)
    raise AssertionError("the job succeeded")
except JobFailedError as error:
    failed = error.job
assert failed["error"] is not None

client.write_events({"events": [{"user": "reader", "item": book, "type": "view"} for book in books]})
events = paginate(
    lambda offset: client.list_events(user="reader", n=2, offset=offset), lambda page: page["events"]
)
assert [event["item"] for event in events] == books

ranked: list[types.Recommendation] = list(
    paginate(
        lambda offset: client.recommend({"candidates": [*books], "n": 2, "offset": offset}),
        lambda page: page["recommendations"],
    )
)
assert sorted(entry["item"] for entry in ranked) == books
assert client.recommend({})["model_version"] is None
assert "# TYPE" in client.read_metrics()

try:
    client.write_ratings({"ratings": [{"user": "reader", "item": "book-0", "rating": math.nan}]})
    raise AssertionError("NaN was sent")
except ValueError:
    pass


def mistakes() -> None:
    """Strict mode reports an `ignore` that is not needed."""
    client.recommend({"n": "five"})  # type: ignore[typeddict-item]
    client.list_events()  # type: ignore[call-arg]
    client.read_item("a")["colour"]  # type: ignore[typeddict-item]
