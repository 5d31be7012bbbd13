"""Terms, stemming and BM25: what the compiler and search must agree on."""
