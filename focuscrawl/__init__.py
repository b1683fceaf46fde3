"""A focused web crawler on Scrapy, for Chinese and English.

docs/reference/python.md lists the few public names. Everything else in the package is private.
Each name is loaded when it is first used, so that importing the package costs nothing.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"
# `open` is left out, or `import *` would hide the built-in one.
__all__ = ["CrawlError", "CrawlFolder", "PageItem", "acrawl", "crawl", "extract"]

if TYPE_CHECKING:
    from focuscrawl.api.crawling import acrawl, crawl
    from focuscrawl.api.extraction import extract
    from focuscrawl.api.folder import CrawlFolder
    from focuscrawl.api.folder import open as open
    from focuscrawl.errors import CrawlError
    from focuscrawl.items.page import PageItem
else:
    _HOMES = {
        "CrawlError": "errors",
        "CrawlFolder": "api.folder",
        "PageItem": "items.page",
        "acrawl": "api.crawling",
        "crawl": "api.crawling",
        "open": "api.folder",
    }

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})

    class _CallablePackage(ModuleType):
        """`extract` is a sub-package too, and importing that would replace a plain function."""

        def __call__(self, *args: Any, **kwargs: Any) -> Any:
            return import_module("focuscrawl.api.extraction").extract(*args, **kwargs)

        def __reduce__(self) -> tuple[Any, ...]:  # for a process pool's `map`
            return import_module, (self.__name__,)

    import_module(f"{__name__}.extract").__class__ = _CallablePackage
