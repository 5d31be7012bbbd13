"""What the reader knows of English, whatever the vault: its phrases, and a question as tokens."""
