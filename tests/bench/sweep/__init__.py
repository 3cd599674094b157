"""The parts of the rows `sweep` and `sweep-scaled`: their cases, by area, and what runs them."""
