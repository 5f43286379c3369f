"""What a person's traits, such as a country or an age, say about what they like."""
