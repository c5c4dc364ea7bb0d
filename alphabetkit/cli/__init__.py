"""The command line. Each command is a thin call of the public function of the same name."""
