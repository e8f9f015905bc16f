"""Folders that a vector cannot hold, or that are too large for one."""

import time
from pathlib import Path

import damage
import forge
import pytest
from core.test_vectors import by_python


def test_litter_may_have_a_line_feed_in_its_name():
    case = damage.case_in("litter", forge.GOOD | {"records/._a\nb": b"x"}, fast=False)
    assert by_python(case) == ("valid", [])


@pytest.mark.posix
def test_a_listed_file_is_not_read_through_a_linked_folder():
    # Under this name, the link itself need not be listed.
    case = damage.case_in("bundle", forge.manifest(forge.GOOD | {"Thumbs.db/a": b"x"}), fast=False)
    assert by_python(case) == ("valid", [])
    Path("bundle/Thumbs.db").rename("outside")
    Path("bundle/Thumbs.db").symlink_to("../outside")
    assert by_python(case) == ("invalid", ["altered-file"])


def test_many_kinds_in_a_broken_tail_cost_no_more_than_one():
    def seconds(kind):
        changes = ({"seq": b"%d" % seq, "kind": kind(seq)} for seq in range(5, 4000))
        tail = (b"x\n" + forge.chain([b"{}"], at=0, **changed)[0] for changed in changes)
        case = damage.case_in("tail", forge.stored(*forge.LINES, *tail), fast=False)
        start = time.process_time()
        assert by_python(case) == ("unchecked", ["unsealed-tail"])
        return time.process_time() - start

    assert seconds(lambda seq: b'"k%d"' % seq) < 2.5 * seconds(lambda _: b'"note"')
