"""The only code in digest that changes a vault.

A write comes from the model's WriteFile call (tool.py), or from a prompt that code understands (requests.py, then
directing.py). Either way it is worked out on a `Note`, and reaches the disk through disk.py.
"""
