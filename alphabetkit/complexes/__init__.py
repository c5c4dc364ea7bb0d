"""From the hits of chains to those of the complexes that hold them."""
