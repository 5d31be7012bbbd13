"""The only code in digest that changes a vault."""
