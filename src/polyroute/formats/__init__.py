"""Files and text that any part reads or writes, within limits. Knows nothing of the product."""
