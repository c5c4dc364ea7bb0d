"""Results as one HTML file that holds all its data and sends none of it anywhere."""

from alphabetkit.output.page.family import write_family
from alphabetkit.output.page.hits import as_piece, table_piece, write_page
from alphabetkit.output.page.notebook import Page, show

__all__ = ["Page", "as_piece", "show", "table_piece", "write_family", "write_page"]
