from focuscrawl.cli.main import main

raise SystemExit(main())
