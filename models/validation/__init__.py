"""Training users who are held out, to fit a version's ranker and to measure the version."""
