"""Gives a download's main content as GitHub-flavoured Markdown. A crawl never loads this."""
