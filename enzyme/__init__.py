"""Compile a vault into one file with `compile`, and search that file with `Index`."""

from typing import TYPE_CHECKING

from enzyme.errors import EnzymeError

if TYPE_CHECKING:
    from enzyme.compiler.build import compile_vault as compile
    from enzyme.index import Index

__all__ = ["EnzymeError", "Index", "compile"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that a command pays only for the libraries that it runs.
    if name == "compile":
        from enzyme.compiler.build import compile_vault

        return compile_vault
    if name == "Index":
        from enzyme.index import Index

        return Index
    raise AttributeError(f"module 'enzyme' has no attribute {name!r}")
