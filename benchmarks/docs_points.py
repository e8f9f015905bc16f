"""Fits the points by which the docs check weighs a stray, and writes their table.

Usage: python benchmarks/docs_points.py TRUE.json FOLDER...

Each FOLDER holds a clone of each project, and may hold a planted.json as docs_audit.py reads it.
The strays that planting adds should be reported. Those of the unchanged projects should not, unless
TRUE.json, a list of [project, name], says that they are real differences. The small cases of
tests/doccheck count too. So does the present table, as one more sign: give
projects that it was not fitted to. Needs the `test` extra.
"""

import json
import re
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import chdir
from dataclasses import dataclass, replace
from multiprocessing import Pool
from pathlib import Path
from unittest.mock import patch

import numpy as np
from docs_audit import changed_words, evidence, findings, identity, is_in_page, plant
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from ledger._doccheck.strays import points
from ledger._doccheck.strays.check import strays_of

ROOT = Path(__file__).parents[1]
KINDS = ("name", "option", "variable", "file", "command", "default")
# The log-odds above which a stray is reported.
THRESHOLD = 1.75
PRESENT = "present table"
# Each kind has its own points for a sign, which are drawn towards those of all kinds.
KIND_SCALE = 0.6
# A planted stray that a certain check also finds is of less interest. A small case must hold.
FOUND_WEIGHT, CASE_WEIGHT = 0.15, 0.3
# A planted stray that the history knows counts twice: as it is, and as an export would show it.
WITH_HISTORY_WEIGHT, WITHOUT_HISTORY_WEIGHT = 3.0, 0.5
ONLY_WITH_HISTORY = {"anywhere", "kept_elsewhere"}


@dataclass
class Row:
    # None for a small case.
    project: str | None
    # What is counted once: a planted difference, or a name on a page.
    unit: object
    features: dict[str, float]
    is_true: bool
    weight: float
    is_planted: bool = False


def survey(project: Path, is_counted=bool) -> tuple[list, list]:
    """The findings of the certain checks, and the strays that are weighed."""
    strays = []

    def record(found, checks):
        weighed = strays_of(found, checks, is_counted)
        strays.extend(pair for pair in weighed if pair[0].place.binding and pair[0].signs)

    with patch("ledger._doccheck.examine.check_strays", record):
        return findings(project)[0], strays


def features(stray) -> dict[str, float]:
    signs, kind = stray.signs | {points.START: 3}, stray.mention.kind
    of_kind = {f"{kind}:{sign}": KIND_SCALE * value for sign, value in signs.items()}
    return signs | of_kind | {PRESENT: points.points(stray) / 100}


def words(name: str) -> set[str]:
    return set(re.findall(r"\w+", name))


def is_of(difference: dict, stray) -> bool:
    place, name = stray.place, stray.mention.name
    distance = abs(place.line - difference["doc_line"])
    distance += 99 * (place.file != difference["doc_file"])
    if "default" in (stray.mention.kind, difference["kind"]):
        return stray.mention.kind == difference["kind"] and distance < 3
    if changed_words(difference) <= words(name):
        return distance < 4 or not is_in_page(difference)
    given = difference["new" if is_in_page(difference) else "old"]
    return not distance and given.lower().replace("-", "_") in name.lower().replace("-", "_")


def rows_of(project: Path, differences: list[dict], true: set[str]) -> list[Row]:
    before, strays = survey(project)
    strays = [stray for stray, is_reported in strays if not is_reported]
    times = Counter(stray.mention.name for stray in strays)
    rows = [
        Row(project.name, (stray.place.file, name), features(stray), name in true, 1 / times[name])
        for stray in strays
        for name in [stray.mention.name]
    ]
    if not differences:
        return rows
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(project, Path(scratch, project.name), symlinks=True))
        for difference in differences:
            plant(copy, difference)
        # Each difference is weighed as if it were the only one.
        changes = list(map(changed_words, differences))
        after, planted = survey(copy, lambda name: not any(own <= words(name) for own in changes))
    known, old = set(map(identity, before)), {row.unit for row in rows}
    added = [problem for problem in after if identity(problem) not in known]
    new = [own for own, _ in planted if (own.place.file, own.mention.name) not in old]
    for index, difference in enumerate(differences):
        own = [stray for stray in new if is_of(difference, stray)]
        own = [stray for stray in own if stray.place.file == difference["doc_file"]] or own
        is_found = bool(evidence(difference, added))
        weight = (FOUND_WEIGHT if is_found else 1) / max(len(own), 1)
        for stray in own:
            rows += planted_rows(Row(project.name, index, {}, True, weight, not is_found), stray)
    return rows


def planted_rows(row: Row, stray) -> list[Row]:
    row = replace(row, features=features(stray))
    if not stray.version:
        return [row]
    rows = [replace(row, weight=WITH_HISTORY_WEIGHT * row.weight)]
    if ONLY_WITH_HISTORY.isdisjoint(stray.signs):
        signs = {sign: value for sign, value in stray.signs.items() if not sign.startswith("once")}
        plain, weight = features(replace(stray, signs=signs)), WITHOUT_HISTORY_WEIGHT * row.weight
        rows.append(replace(row, features=plain, weight=weight, is_planted=False))
    return rows


def rows_of_cases() -> list[Row]:
    sys.path.insert(0, str(ROOT / "tests"))
    from doccheck import test_docs_forms, test_docs_history, test_docs_strays

    rows = []
    cases = [(None, *case) for own in (test_docs_strays, test_docs_forms) for case in own.cases()]
    for committed, files, page in (*cases, *test_docs_history.cases()):
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            if committed:
                test_docs_history.commit(committed)
            for name, text in files.items():
                Path(scratch, "project", name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, "project", name).write_text(text, encoding="utf-8")
            certain, strays = survey(Path(scratch, "project"))
        strays = [own for own, known in strays if not known]
        strays.sort(key=lambda own: (own.place.line, -points.points(own)))
        is_true = bool(page) and not certain
        strays = [own for own in strays if own.place.file == page][:1] if is_true else strays
        rows += [Row(None, None, features(own), is_true, CASE_WEIGHT) for own in strays]
    return rows


def fit(matrix, rows: list[Row], chosen) -> LogisticRegression:
    """Small cases that come out wrong are given more weight, a few times over."""
    truth = np.array([row.is_true for row in rows])[chosen]
    weights = np.array([row.weight for row in rows])[chosen]
    is_case = np.array([row.project is None for row in rows])[chosen]
    model = LogisticRegression(C=0.1, max_iter=3000, warm_start=True)
    for _ in range(10):
        model.fit(matrix[chosen], truth, sample_weight=weights)
        margin = (model.decision_function(matrix[chosen]) - THRESHOLD) * np.where(truth, 1, -1)
        weights = np.where(is_case & (margin < 0.1), 2 * weights, weights)
    return model


def cross_validate(matrix, rows: list[Row]) -> None:
    real = np.array([at for at, row in enumerate(rows) if row.project])
    cases = np.array([at for at, row in enumerate(rows) if not row.project])
    reported, planted = defaultdict(set), set()
    for train, test in GroupKFold(4).split(real, groups=[rows[at].project for at in real]):
        scores = fit(matrix, rows, [*real[train], *cases]).decision_function(matrix[real[test]])
        for at, score in zip(real[test], scores, strict=True):
            row = rows[at]
            planted.update([(row.project, row.unit)] * row.is_planted)
            if score > THRESHOLD and (row.is_planted or isinstance(row.unit, tuple)):
                reported[row.is_planted, row.is_true].add((row.project, row.unit))
    print(
        f"On projects left out of the fit: {len(reported[True, True])} of {len(planted)} planted"
        f" strays, {len(reported[False, True])} real ones, {len(reported[False, False])} others."
    )


def write_table(names: list[str], model: LogisticRegression) -> None:
    worth = defaultdict(float, zip(names, model.coef_[0], strict=True))
    lines = [("sign", *KINDS)]
    for sign in sorted(name for name in names if ":" not in name and name != PRESENT):
        own = [worth[sign] + KIND_SCALE * worth[f"{kind}:{sign}"] for kind in KINDS]
        if sign == points.START:
            own = [3 * value + model.intercept_[0] - THRESHOLD for value in own]
        present = (worth[PRESENT] * points.worth(sign, kind) / 100 for kind in KINDS)
        own = [value + kept for value, kept in zip(own, present, strict=True)]
        lines.append((sign, *(str(round(100 * value)) for value in own)))
    table = "".join("\t".join(line) + "\n" for line in lines)
    Path(points.__file__).with_suffix(".tsv").write_text(table, encoding="utf-8")


def collect(true_file: Path, folders: list[Path]) -> list[Row]:
    true, jobs = defaultdict(set), []
    for project, name in json.loads(true_file.read_bytes()):
        true[project].add(name)
    for folder in folders:
        listed = folder / "planted.json"
        planted = json.loads(listed.read_bytes()) if listed.exists() else []
        for path in filter(Path.is_dir, sorted(folder.iterdir())):
            own = [difference for difference in planted if difference["project"] == path.name]
            jobs.append((path, own, true[path.name]))
    print(f"{len(jobs)} projects, {sum(len(job[1]) for job in jobs)} planted differences.")
    with Pool(maxtasksperchild=1) as pool:
        return [row for rows in pool.starmap(rows_of, jobs, chunksize=1) for row in rows]


def train(rows: list[Row]) -> None:
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform([row.features for row in rows])
    cross_validate(matrix, rows)
    write_table(vectorizer.feature_names_, fit(matrix, rows, list(range(len(rows)))))


if __name__ == "__main__":
    train(collect(Path(sys.argv[1]), list(map(Path, sys.argv[2:]))) + rows_of_cases())
