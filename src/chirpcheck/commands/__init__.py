"""One module for each subcommand of `chirpcheck`."""
