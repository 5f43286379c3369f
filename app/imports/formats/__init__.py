"""Each format of file as rows of text. Nothing here knows what a rating is."""
