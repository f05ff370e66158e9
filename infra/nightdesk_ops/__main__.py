"""`python -m nightdesk_ops` is the `nightdesk` command."""

from nightdesk_ops.cli import main

if __name__ == "__main__":
    main()
