"""Compiles a recorded Triton build again from edited sources, so that `--fix` need not run the user's script again."""
