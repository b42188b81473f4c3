"""What many events say together: choices between models, and stacked estimates."""
