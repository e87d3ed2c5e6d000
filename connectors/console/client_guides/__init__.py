"""What a person needs to know to use an agent from their own client."""
