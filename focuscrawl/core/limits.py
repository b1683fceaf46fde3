"""The bounds that keep the cost of a page linear in its size."""

MAX_TAGS = 500_000  # the rest of the page is not read
MAX_MARKUP = 30_000_000  # characters that the parser's repairs may swell a long page to
MAX_LINKS = 20_000  # distinct URLs; later ones are left out
MAX_URL_LENGTH = 2_048  # after normalising; longer links are left out
MAX_ATTRIBUTES = 256  # a tag is closed after this many
MAX_SCRIPT_LENGTH = 2_000  # a longer script is an application, and not a redirect
MAX_READ_SCRIPT = 30_000  # characters of an inline script whose links are looked for
MAX_SCRIPT_STEPS = 100_000  # of evaluating all of one page's scripts
MAX_WRITTEN = 2_000_000  # characters of markup that a page's scripts write or unpack
MAX_CLICKS = 2_000  # elements of a page that may lead somewhere with no `href`
MAX_TITLE_LENGTH = 300
MAX_ANCHOR_LENGTH = 150
MAX_CONTEXT_LENGTH = 150
MAX_AUTHOR_LENGTH = 200
MAX_MEDIA = 500
MAX_ANNOUNCED = 20  # feeds and sitemaps that one page of HTML may announce

MAX_ENTRIES = 50_000  # of a sitemap or feed, as in the sitemap protocol
MAX_UNPACKED = 50 * 1024 * 1024  # bytes of a gzip file or the XML of an Office file; likewise
MAX_ZIP_PARTS = 10_000
MAX_CELLS = 1_000_000  # of a document's tables, the empty ones among them too
MAX_XML_TAGS = 2_000_000
MAX_TEXT = 5_000_000  # characters of a document that is not HTML
MAX_PDF_PAGES = 1_000
MAX_PDF_SECONDS = 10  # of CPU time, checked after each page
MAX_PDF_STREAM = 10_000_000  # bytes that one stream may unpack to; fonts get five times that
MAX_PDF_STREAMS = 200_000_000  # and all of them together

# An HTML parser searches its open elements at most tags, so its time is quadratic in nesting.
# It gets this many tags at once, and this many open elements are carried over to the next lot.
TAGS_PER_SLICE = 10_000
MAX_CARRIED_DEPTH = 256

FORWARDING_NOTE = 250  # bytes of text on a page that is only a redirect
