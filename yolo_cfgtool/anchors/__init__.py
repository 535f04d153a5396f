"""Box sizes to anchors. Arrays in, arrays out: nothing here reads or writes a file."""
