"""The time of implicit's ALS at its default settings, as events.py runs it: events_peer.py EVENTS.csv."""

import sys

import numpy as np
import pandas as pd
from implicit.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits
from timing import seconds


def main() -> None:
    rows = pd.read_csv(sys.argv[1], usecols=["user", "item"], dtype="category")
    counts = sparse.csr_matrix((np.ones(len(rows), np.float32), (rows.user.cat.codes, rows.item.cat.codes)))
    with threadpool_limits(1, "blas"):  # as implicit advises; it has threads of its own
        took = seconds(lambda: AlternatingLeastSquares().fit(counts, show_progress=False))
    print(f"implicit's ALS, the fit alone: {took:.1f} s")


if __name__ == "__main__":
    main()
