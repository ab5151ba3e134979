"""Running unattended: the schedule, status, backups, tokens, and a workspace as a server sees it."""
