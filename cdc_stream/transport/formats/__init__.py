"""File formats. A reader takes a `File` and yields blocks of records; `detect` lists them."""
