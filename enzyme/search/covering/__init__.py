"""Notes that are too long for a budget become the whole sentences that cover most of what they say.

`sentences` cuts them up, `gists` adds what a model wrote, `salience` weighs their terms, `selection` chooses, and
`cover` puts it all together.
"""
