"""The humotion command: one module per subcommand."""
