"""Word Mover's Distance: the solver, word clouds and the distance between two texts."""
