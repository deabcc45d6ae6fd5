"""`python -m adt_testkit`."""

from adt_testkit.cli import main

raise SystemExit(main())
