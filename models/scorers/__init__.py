"""The parts of a version that give the ranker its features, one in each file. `registry.py` lists them."""
