"""`python -m focuscrawl`, the same as the `focuscrawl` command."""

from focuscrawl.cli.main import main

raise SystemExit(main())
