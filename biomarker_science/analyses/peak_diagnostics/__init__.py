"""Why a classifier of peaks held up or failed, after the SELDI-TOF study in docs/methods.md."""
