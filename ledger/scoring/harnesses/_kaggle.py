"""The rules of kaggle."""

from ledger.scoring.harnesses._figures import Figure
from ledger.scoring.harnesses._matcher import Matcher

MATCHERS: dict[tuple[str, int], type[Matcher]] = {}
FIGURES: dict[tuple[str, int], type[Figure]] = {}
