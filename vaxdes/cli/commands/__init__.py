"""One module per command, which has a function of its own name, or else `SUBCOMMANDS`."""
