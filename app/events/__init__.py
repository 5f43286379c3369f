"""What people do: views, carts, purchases and the like. Their storage, their types and merged users."""
