"""One schema per write; forms, files and JSON are only translated into it."""
