"""What every feature stands on: the database, settings, errors, access, HTTP and monitoring."""
