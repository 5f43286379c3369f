"""The routes for predictions, questions and lists, which store nothing."""
