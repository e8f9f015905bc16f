"""The rules of the first release, by which its runs are recognised."""

from msgspec.structs import replace

from ledger._model.bodies import Rule, Scorer, ShapeRules


def of_version_1(scorer: Scorer) -> Scorer:
    """What the same choice of our own rules gave in the first release."""

    def first(rule: Rule) -> Rule:
        return replace(rule, version=1)

    if scorer.parser is None:
        return scorer
    return replace(
        scorer,
        parser=first(scorer.parser),
        matcher=first(scorer.matcher),
        shapes={
            shape: ShapeRules(first(own.parser), first(own.matcher))
            for shape, own in scorer.shapes.items()
        },
        judge=scorer.judge and first(scorer.judge),
    )
