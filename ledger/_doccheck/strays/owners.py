"""What the function or object that a stray is used on would be, if it is the project's."""

from collections import Counter, defaultdict
from collections.abc import Collection
from heapq import nsmallest

import griffe

from ledger._doccheck.api import Api, Missing
from ledger._doccheck.signatures import Signatures
from ledger._doccheck.strays.mentions import Mention, signs_if


class Owners:
    def __init__(self, api: Api, signatures: Signatures) -> None:
        self._api, self._signatures = api, signatures
        self._by_letters: dict[str, list[griffe.Object]] = defaultdict(list)
        for name, items in api.by_name.items():
            holders = (own for own in items if own.is_class or own.is_module)
            self._by_letters[name.replace("_", "").lower()] += holders

    def _items(self, mention: Mention, known: Collection[str]) -> list[griffe.Object]:
        """`known` are the project's names that the docs use on the same owner."""
        if "keyword" in mention.signs:
            items = self._api.by_name.get(mention.owner, [])[:20]
            return [own for own in items if self._signatures.of(own)]
        if not mention.owner or mention.kind not in ("name", "variable"):
            return []
        holding: Counter[griffe.Object] = Counter(
            item.parent
            for name in nsmallest(50, known)
            for item in self._api.by_name.get(name, [])[:20]
            if item.parent
        )
        named = self._by_letters.get(mention.owner.replace("_", "").lower(), [])[:20]
        voted = [own for own, shared in holding.most_common(1) if shared > 1]
        # A variable may be named after one thing, and hold another.
        is_outvoted = voted and holding[voted[0]] > max(map(holding.__getitem__, named), default=0)
        return voted if is_outvoted and mention.owner.islower() else named or voted

    def of(self, mention: Mention, known: Collection[str]) -> tuple[set[str], set[str]]:
        """Its parameters or members, and the signs that it is what the text means."""
        items = self._items(mention, known)
        held = self._signatures.defaults if "keyword" in mention.signs else self._api.names_in
        names = {name for item in items for name in held(item)}
        below = (other for item in items for other in self._api.subclasses[item.path][:50])
        return names, signs_if(
            of_subclass=any(mention.name in other.members for other in below),
            owner_known=items,
            owner_exact=len(items) == 1
            and items[0].name == mention.owner
            and not items[0].is_module,
            owner_module=any(item.is_module for item in items),
            owner_has_subclasses=any(self._api.subclasses[item.path] for item in items),
            owner_unknown=mention.owner and not items and "shell" not in mention.signs,
            owner_closed=items and all(self._lacks(item, mention) for item in items),
            owner_fits=items and known and 3 * len(names.intersection(known)) >= 2 * len(known),
            owner_delegates="keyword" not in mention.signs
            and any("__getattr__" in item.members for item in items),
        )

    def _lacks(self, item: griffe.Object, mention: Mention) -> bool:
        if "keyword" not in mention.signs:
            return isinstance(self._api.member(item, mention.name), Missing)
        signature = self._signatures.of(item)
        return signature is not None and signature.refuses(mention.name, self._api.source)
