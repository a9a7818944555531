"""Updating a frozen model on an unblinded round."""
