"""From files to sheets: grids of cells under a header."""
