"""The web console and its JSON API. It reads crawl folders, and steers them through the inbox."""
