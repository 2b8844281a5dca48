"""A section of the page for each analysis, from the files that it wrote."""
