"""The `sotlab` command, from a checkout."""

from sotlab.cli import main

if __name__ == "__main__":
    main()
