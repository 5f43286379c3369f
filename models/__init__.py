"""Arrays in, arrays out: the models, without HTTP, SQL or printing. No name in here is public."""
