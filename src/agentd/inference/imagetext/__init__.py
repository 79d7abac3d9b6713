"""SigLIP 2, which says how well a picture and some words go together."""
