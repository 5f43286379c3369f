"""Reading and erasing a user, across all the features that store something about them."""
