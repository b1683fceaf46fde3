"""The Scrapy item pipelines. Installed as `focuscrawl.pipelines`."""
