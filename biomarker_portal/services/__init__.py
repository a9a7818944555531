"""Starting and stopping what the portal runs on. Nothing here imports Django."""
