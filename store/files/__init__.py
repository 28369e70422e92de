"""Finding, opening, decoding and safely writing files and URLs."""
