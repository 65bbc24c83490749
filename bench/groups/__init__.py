"""Each module here is a group of rows: it defines `rows(setup) -> Iterable[Row]`."""
