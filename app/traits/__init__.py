"""What is known of a user beside their history, such as a country or the campaign that brought them."""
