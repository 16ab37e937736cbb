"""What the HTML reports of `brain` and `verify` share: the page's frame, its styles, and a quoted passage."""
