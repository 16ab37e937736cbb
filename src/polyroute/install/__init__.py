"""Setup, uninstall and doctor: look at a home, plan without touching it, then apply."""
