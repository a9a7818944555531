"""Split samples whose results disagree, for the QC reviewer."""
