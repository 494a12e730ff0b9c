"""Starting link checks, and the report on the links of any job."""
