"""What the services share about link checks and link reports."""
