"""Tables to codes, codes to rules, and the model file."""
