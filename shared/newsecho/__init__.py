"""Match social posts to the news articles they are about."""
