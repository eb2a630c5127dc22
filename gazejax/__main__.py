"""Lets `python -m gazejax` run the command."""

from gazejax.cli import main

raise SystemExit(main())
