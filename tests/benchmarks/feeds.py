"""A round of polls by the real daemon: hundreds of feeds, one of them 20 MB, ten of them hanging.

Every title is filtered out, so that this times polling and not the analysis of audio.
"""

import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from tests.benchmarks.row import Row
from tests.rigs.daemon import Installation, wait_for
from tests.rigs.http import Site, item, rss

ITEMS = 100  # in each ordinary feed
HANGING = 10
NOTES = f"<description><![CDATA[{'<p>Show notes, with <a href=x>a link</a>.</p>' * 20}]]></description>"


def feed(items):
    now = time.time()
    return rss(
        *(item(f"Day {n}", f"{n}.mp3", now - n * 86_400, f"id-{n}", 600, NOTES) for n in range(items))
    ).encode()


def usage(pid):
    """CPU seconds, and megabytes resident at the peak and now."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return sum(map(int, fields[11:13])) / 100, *(
        int(status[key].split()[0]) / 1024 for key in ("VmHWM", "VmRSS")
    )


def one_round(count, *, awkward):
    """Seconds, CPU seconds, peak and final megabytes, and the slowest answer of the daemon's own server."""
    with ExitStack() as stack:
        site, ordinary = stack.enter_context(Site()), feed(ITEMS)
        answers = [ordinary] * count
        if awkward:
            answers[0] = feed(20_000_000 * ITEMS // len(ordinary))
            answers[-HANGING:] = [lambda _: site.closing.wait() and b""] * HANGING  # last is worst
        sources = [
            {"name": f"Feed {n}", "feed": site.serve(f"/{n}", answer), "exclude": "Day"}
            for n, answer in enumerate(answers)
        ]
        installation = Installation(stack.enter_context(TemporaryDirectory()))
        process, client = (
            stack.enter_context(installation.running()),
            stack.enter_context(httpx.Client(timeout=60)),
        )
        waits = []

        def done():
            waits.append(client.get(f"{installation.origin}/healthz").elapsed.total_seconds())
            return installation.query("SELECT count(tried_at) FROM sources") == [(count,)]

        before = usage(process.pid)[0]
        installation.configure(sources)
        wait_for(lambda: site.requests)
        start = time.monotonic()
        wait_for(done, 600)
        seconds, (cpu, peak, resident) = time.monotonic() - start, usage(process.pid)
        assert installation.query("SELECT count(error) FROM sources") == [(HANGING * awkward,)]
        return seconds, cpu - before, peak, resident, max(waits)


def rows():
    seconds, cpu, peak, resident, wait = one_round(500, awkward=True)
    what = f"first poll of 500 feeds of {ITEMS} items, one of 20 MB, {HANGING} hanging"
    yield Row(what, f"{seconds:.0f} s, {cpu:.0f} s of CPU", "< 60 s", seconds < 60)
    yield Row("the daemon's memory in that round", f"{peak:.0f} MB at the peak, {resident:.0f} MB after")
    yield Row("its slowest answer to /healthz meanwhile", f"{wait:.2f} s")
    few, many = (one_round(count, awkward=False)[1] / count for count in (125, 500))
    measured = f"{1000 * many:.0f} ms over {1000 * few:.0f} ms = {many / few:.2f}"
    yield Row("CPU per feed, among 500 over among 125", measured, "about 1", many / few < 1.25)


if __name__ == "__main__":
    for row in rows():
        print(row)
