"""Count files: SRILM's, Google's and Parquet."""
