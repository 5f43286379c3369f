import json
import os
import subprocess
import sys

import numpy as np
import pytest

# One sweep from the same start. For a generic processor, LLVM splits each vector into what every one has.
SWEEP = """
import json
from models.compute.lanes import padded
from models.ratings.decoupled import parameters, training
from models.ratings.decoupled.settings import Settings
from tests.models.planted import random_ratings

sizes = Settings(16, 16, 16, levels=8, restarts=1, iterations=1, ordered_start=False)
(first,), users = parameters.start(random_ratings(0, items=60), sizes, seed=0)
layouts = training.kernel_layouts(first.liking, first.emission, sizes, "float32")
classes = padded(first.classes, sizes.width)
total, *gradients = users.total(training.sweep, 0, sizes, 1, classes, *layouts, classes[:2])
print(json.dumps([total, *(cell for table in gradients for cell in table.ravel().tolist())]))
"""


def sweep_with(**settings):
    return json.loads(subprocess.check_output([sys.executable, "-c", SWEEP], env=os.environ | settings))


@pytest.mark.processes
def test_a_processor_without_wide_vectors_gets_the_same_sweep(tmp_path):
    portable = sweep_with(NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path))
    np.testing.assert_allclose(portable, sweep_with(), rtol=1e-4)
