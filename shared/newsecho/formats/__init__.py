"""Posts and news as files hold them."""
