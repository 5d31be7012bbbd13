"""The index file: `container` is its envelope, `records` and `tables` declare what is inside."""
