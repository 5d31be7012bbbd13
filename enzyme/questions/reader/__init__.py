"""A question goes in, and a Reading comes out. Start at question.py.

Reading is slot filling. Cue phrases (language/) and the vault's own names (vocabulary.py) are matched against the
question's tokens, and each match takes its tokens. A list, count or task query stands only if no token is left over.
"""
