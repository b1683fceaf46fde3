"""The web console and its JSON API, which read crawl folders and send commands to crawls."""
