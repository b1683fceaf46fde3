"""Prints docs/reference/options.md from the options' one definition."""

from focuscrawl.cli.arguments import default_of
from focuscrawl.config.options import RECRAWL_ONLY, SPECS, flag

HEAD = """\
# Options

The flags of `focuscrawl crawl`. For Scrapy, `--max-pages 9` is `-a max_pages=9`. A flag given twice
takes its last value, unless it is repeatable. `focuscrawl edit` can change a live one while the
crawl runs. Those shown with `-a` are for Scrapy; on the command line they belong to
`focuscrawl recrawl`. `python scripts/options_page.py` prints this page.

| Option | Meaning | Default | Notes |
|---|---|---|---|"""


def main() -> None:
    print(HEAD)
    for name, spec in SPECS.items():
        notes = ["repeatable"] * spec.repeatable + ["live"] * spec.live
        notes += [f"or `{spec.setting}`"] if spec.setting else []
        typed = f"-a {name}=" if name in RECRAWL_ONLY else f"{flag(name)} "
        cells = (f"`{typed}{spec.metavar}`", spec.help, default_of(name), ", ".join(notes))
        print("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")


if __name__ == "__main__":
    main()
