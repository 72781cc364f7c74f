"""The wheel's package. It holds the program under bin, and has no Python interface."""
