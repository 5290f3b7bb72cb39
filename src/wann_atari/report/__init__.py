"""Statistics, tables, figures and the HTML page, made from a study's files alone."""
