"""Submit, status, control, search and explain; and the sweeper that sees jobs through."""
