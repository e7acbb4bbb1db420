"""`newsecho match`: files in, matches out."""
