"""Gets a source's bytes, from the web or the disk, within the address rules."""
