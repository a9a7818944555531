"""Learners, and the one engine that judges them on people whom they have not seen."""
