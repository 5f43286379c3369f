"""Reading, merging and erasing a user, across all the features that store something about them."""
