"""A period's figures as one HTML file, made on request or sent on a schedule."""
