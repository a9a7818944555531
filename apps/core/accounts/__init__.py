"""Accounts, their administration and API tokens. Nothing here reaches a study's data."""
