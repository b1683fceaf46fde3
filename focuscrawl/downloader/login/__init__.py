"""Logs in to the sites whose files say how, and notices when a login is lost."""
