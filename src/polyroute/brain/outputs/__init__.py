"""Findings as files for people: Markdown, HTML, Word and BibTeX. No model and no check is here."""
