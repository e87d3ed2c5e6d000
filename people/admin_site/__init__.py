"""What the Django admin is built from. Each app registers its models in its own `admin` module."""
