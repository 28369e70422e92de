"""Text to sentences to tokens to word ids. No file I/O."""
