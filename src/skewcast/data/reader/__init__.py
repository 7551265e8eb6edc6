"""Turn a file into a table: detect its format and layout, and read its numbers and labels."""
