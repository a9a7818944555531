"""qPCR of miRNAs."""
