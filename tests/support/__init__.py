"""What the Python tests share. doc/testing.md shows how to use it."""
