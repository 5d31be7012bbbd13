"""The embedder, and the chat back ends that write catalysts and answers."""
