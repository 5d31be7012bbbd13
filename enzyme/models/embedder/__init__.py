"""Text becomes vectors. An index records its embedder's identity, and is only ever used with that embedder."""
