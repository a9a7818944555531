"""Why a frozen model did or did not hold up: heat maps, peaks across rounds, and labs."""
