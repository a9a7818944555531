"""A study's frozen models: freezing one, scoring a blind round with it, and validating it."""
