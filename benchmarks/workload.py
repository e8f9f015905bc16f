"""Seeded samples: 600-byte prompts, 300-byte responses, and 80% exact matches."""

import json
import random
from pathlib import Path


def write_samples(path: Path, number: int, models: int = 1) -> None:
    chance = random.Random(0)
    letters = "abcdefghijklmnopqrstuvwxyz"
    words = ["".join(chance.choices(letters, k=chance.randint(2, 9))) for _ in range(5000)]

    def text(prefix: str, size: int) -> str:
        return (prefix + " ".join(chance.choices(words, k=size // 4)))[: size - 1] + "."

    with path.open("w", encoding="utf-8") as file:
        for n in range(number):
            response = text(f"A{n} ", 300)
            expected = response if n % 5 else text(f"X{n} ", 300)
            row = {"id": f"s{n:06d}", "prompt": text(f"Q{n} ", 600), "response": response}
            row |= {"model": f"m{n * models // number}"} if models > 1 else {}
            file.write(json.dumps(row | {"expected": expected}) + "\n")


def write_rivals(path: Path, models: int, items: int) -> None:
    """The same items for every model. Each fails its own share of them, so that they differ."""
    write_samples(path, items)
    rows, chance = list(map(json.loads, path.read_text().splitlines())), random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        for model in range(models):
            skill = chance.uniform(0.6, 0.95)
            for row in rows:
                key = row["expected"]
                response = key if chance.random() < skill else chance.choice(rows)["response"]
                file.write(json.dumps(row | {"model": f"m{model}", "response": response}) + "\n")
