"""Guesses the class of a variable that a page never introduces, from what it calls on it."""

import ast
from collections import Counter, defaultdict
from collections.abc import Sequence

import griffe

from ledger._doccheck.api import Api
from ledger._doccheck.pages import Page
from ledger._doccheck.snippets import snippets


def receivers(pages: Sequence[Page], api: Api) -> dict[str, griffe.Class]:
    """Only where one class has three of the methods, and the project nearly all of them."""
    called: dict[str, set[str]] = defaultdict(set)
    blocks = (block for page in pages for block in page.blocks)
    for tree, _, _ in (piece for block in blocks for piece in snippets(block)):
        for node in ast.walk(tree):
            match node:
                case ast.Call(ast.Attribute(ast.Name(variable), method)):
                    called[variable].add(method)
    found = {}
    for variable, methods in called.items():
        owners = Counter(
            item.parent
            for method in methods
            for item in api.by_name.get(method, [])
            if isinstance(item.parent, griffe.Class)
        )
        known = sum(map(api.is_of_a_class, methods))
        for owner, shared in owners.most_common(1):
            if shared >= 3 and known >= 0.7 * len(methods) and variable not in ("self", "cls"):
                found[variable] = owner
    return found
