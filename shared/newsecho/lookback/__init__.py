"""Posts that came before their article: held for a while, and matched again when it arrives."""
