"""Language and embedding models: getting them and asking them."""
