"""What is left of a gap among people who are alike in the controls. It makes no causal claim."""
