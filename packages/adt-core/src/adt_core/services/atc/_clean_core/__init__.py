"""Clean Core levels A to D. `client.atc.clean_core` computes them."""
