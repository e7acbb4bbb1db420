"""Jobs that run apart from matching: training, alignment, refresh and evaluation."""
