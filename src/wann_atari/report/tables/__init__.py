"""The study's tables, and their CSV, Markdown and LaTeX forms."""
