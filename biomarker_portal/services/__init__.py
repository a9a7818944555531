"""Starting and stopping the portal, and the Postgres and Redis that it runs on."""
