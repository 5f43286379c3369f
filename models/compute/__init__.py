"""How the numerical work is run: compilation, explicit vectors and threads."""
