"""From finished runs to tables, figures and HTML."""
