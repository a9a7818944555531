"""The coordinating center's figures."""
