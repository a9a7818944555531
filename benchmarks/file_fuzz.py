"""Damaged files for every parser: each is read or refused, and none hangs."""

import faulthandler
import time
import traceback
from collections.abc import Iterator

from biomarker_science.refusal import Refusal
from tests.science.formats.damage import PARSERS, SLOW_PARSERS, read_damaged

FILES, HANG_SECONDS = 2000, 120


def rows(fraction: float = 1, only: str = "") -> Iterator[str]:
    faults: dict[str, str] = {}
    for parser in [only] if only else PARSERS | SLOW_PARSERS:
        refused, times = 0, []
        for seed in range(round(FILES * fraction)):
            # This ends a hang in compiled code too, which a signal's handler would wait for.
            faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
            began = time.process_time()
            try:
                read_damaged(parser, seed)
            except Refusal:
                refused += 1
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                last = [frame for frame in frames if "site-packages" not in frame.filename][-1]
                place = f"{type(error).__name__} at {last.filename}:{last.lineno}"
                if place not in faults:
                    faults[place] = f"read_damaged({parser!r}, {seed}): {str(error)[:120]}"
                    yield f"FAULT {place}\n  {faults[place]}"
            finally:
                faulthandler.cancel_dump_traceback_later()
            times.append(time.process_time() - began)
        # The first also makes the sound files.
        yield f"{parser}: {refused:,} of {len(times):,} refused; longest {max(times[1:]):.2f} s"
    if faults:
        raise AssertionError(f"{len(faults)} kinds of fault")
