"""Which addresses may be reached, and who may reach us."""
