"""A signature is a logistic model of a few features. `options` alone suits a web process."""
