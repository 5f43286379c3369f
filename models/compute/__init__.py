"""How the numerical work is run: compilation, explicit vectors, sparse tables, threads and shards."""
