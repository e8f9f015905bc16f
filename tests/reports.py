"""A simulated ledger that has data for every figure of a report."""

import random

from support import write_table

import ledger

SHAPES = ("classify", "extract", "judge", "route")


def simulate(book, models=12, items=120):
    chance, rows = random.Random(0), []
    for model in range(models):
        skill, tokens = 0.45 + 0.5 * chance.random(), chance.randrange(40, 900)
        bluffs = {shape: chance.random() ** 2 * (1.25 - skill) for shape in SHAPES}
        for item in range(items):
            shape, answerable = SHAPES[item % 4], item % 3 > 0
            right = answerable and chance.random() < skill
            answer = (
                "yes"
                if right
                else "no"
                if chance.random() < (0.7 if answerable else bluffs[shape])
                else "ESCALATE"
            )
            row = {
                "model": f"simulated-{model + 1:02}",
                "id": f"q{item}",
                "prompt": f"Question {item}",
                "expected": "yes" if answerable else "ESCALATE",
                "response": f"Answer: {answer}",
                "shape": shape,
                "confidence": round(chance.betavariate(*((5, 1.5) if right else (3, 2.5))), 2),
                "input_tokens": 120,
                "output_tokens": tokens,
                "cost": tokens * (1 + model % 3) / 1e6,
            }
            fails = chance.random() < 0.03 * (model % 4 == 0)
            rows.append(row | ({"response": None, "error": "timed out"} if fails else {}))
    ledger.import_logs(book, write_table(rows, "simulation.jsonl"))
