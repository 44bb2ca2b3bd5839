"""Outside systems that workers look things up in and act on."""
