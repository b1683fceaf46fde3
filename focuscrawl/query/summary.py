"""A crawl's status in words: the figures, why it stopped, and what to run next."""

import shlex
from itertools import islice

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.parts import address_of
from focuscrawl.frontier.sqlite.queries import commonest_misses
from focuscrawl.query.dead_ends import dead_ends
from focuscrawl.query.status import Status, by_reason, shown
from focuscrawl.query.undone import UNFINISHED
from focuscrawl.storage.database import read_meta
from focuscrawl.storage.outages import shelved_runs
from focuscrawl.storage.pages import best_pages
from focuscrawl.storage.shapes import barren_shapes
from focuscrawl.storage.trail import seeds_led_away
from focuscrawl.storage.view import CrawlView

_HOSTS_SHOWN = 5
_ACTIVE = ("running", "paused")
_UNSURE_PAGES, _UNSURE_SHARE = 3, 0.1  # so many close calls, and this share of the kept pages
_LONG_RUN = 10  # like failures that are worth a line
_WAYS_ON = {Code.ENDED_AT_LOGIN: "--site FILE", Code.ENDED_AT_NOFOLLOW: "--robots ignore"}
_MISSES_MERGED = 100  # reasons, from each shard
_SILENT = 5  # seconds
_LOAD_COLUMNS = {
    "name": "node",
    "role": "role",
    "in_flight": "in flight",
    "pages_per_second": "pages/s",
    "cpu_percent": "CPU %",
    "memory_mb": "MB",
    "errors": "errors",
    "topics": "topics",
}


def describe(status: Status, crawl: CrawlView) -> str:
    spider = read_meta(crawl.top, "spider")  # a plain one, whose items are its own affair
    figures = [f"  Fetched {status.fetched:,} pages."] if spider else _figures(status)
    lines = [f"{status.state_code}.", *figures, *_urls(status)]
    lines += _undone(status) + _load_table(status) + _hosts(status)
    if spider:
        if misses := _misses(crawl):
            lines += ["URLs that gave no page:", *misses]
        if status.state not in _ACTIVE and (status.queued or status.to_retry):
            lines += ["Next:", f"  scrapy crawl {shlex.quote(spider)}"]
        return "\n".join(lines)
    lines += _close_calls(status) + _warnings(status, crawl) + _runs_of_failures(status, crawl)
    causes = dead_ends(crawl)
    lines += ["It may have ended early:", *(f"  {cause}" for cause in causes)] * bool(causes)
    led_away = _led_away(status, crawl)
    if led_away:
        lines.append("Seeds that redirect to another host, which --scope seeds leaves out:")
        lines += [f"  {seed[:200]} to {target[:200]}" for seed, target in led_away.items()]
        lines.append("To crawl such a host, add the new address to --seeds.")
    has_results = status.kept or status.records or status.ailing_rules
    is_walled = any(cause.code is Code.ENDED_AT_LOGIN for cause in causes)
    if not (has_results or is_walled) and status.state not in _ACTIVE:
        lines += _why_nothing_is_kept(status, crawl)
    lines.append("Next:")
    steps = _next_steps(status, shlex.quote(str(crawl.folder)), led_away, causes)
    lines += [f"  {command}" for command in steps]
    return "\n".join(lines)


def _figures(status: Status) -> list[str]:
    kept = f"{status.kept - status.attached:,} ({status.harvest:.0%})"
    attached = f", with {status.attached:,} attached documents" * bool(status.attached)
    lines = [f"  Fetched {status.fetched:,} pages and kept {kept}{attached}."]
    if status.duplicates:
        lines.append(f"  {status.duplicates:,} more are duplicates of those.")
    if status.visits is not None:
        found = ", ".join(f"{count:,} {what}" for what, count in sorted(status.visits.items()))
        due = f" The next visit is due at {status.next_visit_at}." * bool(status.next_visit_at)
        nothing = "no visit yet" if status.state in _ACTIVE else "no visit"
        lines.append(f"  This recrawl: {found or nothing}.{due}")
    if len(status.topics) > 1:
        lines += [f"    {name}: {kept:,}" for name, kept in status.topics.items()]
    if status.records:
        lines.append(f"  Records: {', '.join(f'{n:,} {it}' for it, n in status.records.items())}.")
    return lines


def _urls(status: Status) -> list[str]:
    others = {
        "in progress": status.in_progress,
        "to retry": status.to_retry,
        "failed": status.failed,
        "refused": status.refused,
        "out of scope": status.out_of_scope,
    }
    counts = [f"{status.queued:,} queued", *(f"{n:,} {name}" for name, n in others.items() if n)]
    lines = [f"  URLs: {', '.join(counts)}."]
    if status.bloom:
        lines.append(f"  {status.bloom}.")
    return lines


def _undone(status: Status) -> list[str]:
    """The state itself names the first cause of an unfinished crawl."""
    causes = status.undone[status.state == UNFINISHED :]
    lines = [f"  Left undone: {cause['reason']}." for cause in causes]
    return lines + [f"  Check this: {route['reason']}." for route in status.faulty_routes]


def _runs_of_failures(status: Status, crawl: CrawlView) -> list[str]:
    runs = [] if status.state in _ACTIVE else crawl.gather(shelved_runs, _LONG_RUN, _HOSTS_SHOWN)
    runs = sorted(runs, key=lambda run: -run[2])[:_HOSTS_SHOWN]
    heading = "Many URLs in a row gave the same answer; the next run tries a few of them again:"
    return [heading] * bool(runs) + [f"  {at}: {cause}, at {n:,} URLs" for at, cause, n in runs]


def _unsure_topics(status: Status) -> list[str]:
    if status.judging_left or status.state in _ACTIVE:
        return []
    least = {name: max(_UNSURE_PAGES, _UNSURE_SHARE * kept) for name, kept in status.topics.items()}
    return [name for name, count in status.unsure.items() if count >= least[name]]


def _close_calls(status: Status) -> list[str]:
    if status.judging_left and status.fetched and status.state not in _ACTIVE:
        return ["Not all pages have their last verdict yet; the next crawl or review gives it."]
    if close := sum(status.unsure[name] for name in _unsure_topics(status)):
        return [f"{close:,} verdicts are close calls. A few answers to `review` would settle many."]
    return []


def _load_table(status: Status) -> list[str]:
    if not status.nodes:
        return []
    rows = [list(_LOAD_COLUMNS.values())]
    for node in status.nodes:
        cells = node | {"topics": ", ".join(node.get("topics", ()))}
        if node.get("silent_for", 0) > _SILENT:
            cells["role"] = f"silent {node['silent_for']:.0f} s"
        rows.append([str(cells.get(column, "")) for column in _LOAD_COLUMNS])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return [f"Cluster {status.cluster}, with {status.backlog:,} results to apply:", *lines]


def _hosts(status: Status) -> list[str]:
    is_stalled = not status.fetched or status.state_code.code is Code.RUN_AWAITING
    hosts = [host for host in status.troubled_hosts if host.set_aside or is_stalled]
    if not hosts:
        return []
    is_aside = status.hosts_set_aside and status.state_code.code is not Code.RUN_AWAITING
    heading = "Set aside, to be tried by a later run:" if is_aside else "In trouble:"
    lines = [heading]
    for host in hosts[:_HOSTS_SHOWN]:
        wait = f" (not before {host.not_before})" if host.not_before else ""
        lines.append(f"  {host.origin}: {host.problem}{wait}")
    if status.hosts_set_aside > _HOSTS_SHOWN:
        lines.append(f"  and {status.hosts_set_aside - _HOSTS_SHOWN:,} more; see crawl.log")
    return lines


def _warnings(status: Status, crawl: CrawlView) -> list[str]:
    sections = {
        "Rules that do not match; has the site changed?": [
            rule["message"] for rule in status.ailing_rules
        ],
        "Blocked; the pages that are stored stay as they were:": [
            f"{host['origin']}: {host['reason']}, at {host['urls']:,} of its URLs"
            for host in status.blocked_hosts
        ],
        "Pages that hold more behind their scripts:": [
            line for it in status.unread for line in _unread(it["url"], it["pages"], it["reason"])
        ],
    }
    if status.options.get("traps") != "off":
        sections["Held back as likely traps (--traps off fetches them):"] = status.traps
        sections["Held back, since such URLs gave nothing (--traps off fetches them):"] = [
            f"{name.partition(' ')[2]}: {waste}"
            for name, waste in crawl.gather(barren_shapes, _HOSTS_SHOWN)
        ]
        sections["Mirrors, crawled once:"] = [f"{it} of {of}" for it, of in status.mirrors.items()]
    lines = []
    for heading, items in sections.items():
        lines += [heading] * bool(items) + [f"  {item[:300]}" for item in items[:_HOSTS_SHOWN]]
    return lines


def _unread(url: str, pages: int, reason: str) -> list[str]:
    return [url[:200] + f" and {pages - 1:,} more" * (pages > 1), f"  {reason}"]


def _led_away(status: Status, crawl: CrawlView) -> dict[str, str]:
    if status.options.get("scope") != "seeds" or not status.out_of_scope:
        return {}
    pairs = (pair for pair in seeds_led_away(crawl) if not address_of(pair[1]).is_login)
    return dict(islice(pairs, _HOSTS_SHOWN))


def _why_nothing_is_kept(status: Status, crawl: CrawlView) -> list[str]:
    lines = _best_scores(crawl) if status.fetched else ["Nothing was kept: no page was downloaded."]
    misses = _misses(crawl)
    return lines + ["URLs that gave no page:"] * bool(misses and status.fetched) + misses


def misses_of(crawl: CrawlView, count: int) -> list[tuple[Reason, int, str]]:
    """Return the commonest reasons why URLs gave no page."""
    misses = by_reason(crawl.gather(commonest_misses, _MISSES_MERGED))
    return sorted(misses, key=lambda miss: -miss[1])[:count]


def _misses(crawl: CrawlView) -> list[str]:
    lines = []
    for reason, count, url in misses_of(crawl, 3):
        more = f" and {count - 1:,} more" if count > 1 else ""
        lines.append(f"  {reason}: {url[:200]}{more}")
    return lines


def _best_scores(crawl: CrawlView) -> list[str]:
    judged = (
        (it, page.url[:200])
        for page in crawl.gather(best_pages, 3)
        for it in page.verdicts.values()
    )
    best = sorted(judged, key=lambda pair: -pair[0].score)[:3]
    top, url = best[0] if best else (None, "")
    if top and top.veto:
        return [f"Nothing was kept. Even the best page, {url}, is out: {top.veto}."]
    if top is None or top.kept:
        return [
            "Nothing was kept: the pages that qualify were dropped, or wait to be fetched again."
        ]
    if top.score == 0:
        advice = "Try other keywords, in the language of the pages, or seeds nearer the topic."
        return ["Nothing was kept: the best score was 0, since no page holds a keyword.", advice]
    heading = f"Nothing was kept: no page reached the threshold of {top.threshold:g}."
    rows = [f"  {shown(verdict.score)}  {url}  ({verdict.reason})" for verdict, url in best]
    advice = "Try a lower --threshold, more keywords, or seeds nearer the topic."
    return [f"{heading} The best scores:", *rows, advice]


def _next_steps(
    status: Status, folder: str, led_away: dict[str, str], causes: list[Reason]
) -> list[str]:
    undone = {cause["reason_code"].code for cause in status.undone}
    steps = [f"focuscrawl reprocess {folder}"] * (Code.HALF_REPROCESSED in undone)
    if status.records:
        steps.append(f"focuscrawl export {folder} --records --format csv --output records.csv")
    if status.kept:
        steps.append(f"focuscrawl export {folder} --format jsonl --output pages.jsonl")
    for name in _unsure_topics(status)[:_HOSTS_SHOWN]:
        steps.append(
            f"focuscrawl review {folder}"
            + f" --topic {shlex.quote(name)}" * (len(status.topics) > 1)
        )
    redis = " --redis URL" * bool(status.cluster)
    resume = f"focuscrawl crawl --out {folder}{redis}"
    if status.state in _ACTIVE:
        steps.append(f"focuscrawl {'resume' if status.state == 'paused' else 'stop'} {folder}")
    elif status.state == UNFINISHED and Code.PAGING_LEFT in undone:
        steps.append(resume)
    elif status.visits is not None:
        everything = " --all" * (status.state == "recrawled")
        steps.append(f"focuscrawl recrawl {folder}{redis}{everything}")
    elif causes and not led_away:
        steps.append(f"{resume} {_WAYS_ON[causes[0].code]}")
    elif not status.queued and not status.to_retry:
        if Code.NOTHING_FETCHED in undone and not led_away and (status.failed or status.refused):
            steps.append(f"{resume}    (tries the seeds again)")
        seeds = dict.fromkeys(map(shlex.quote, led_away.values())) or ["URL"]
        steps.append(resume + "".join(f" --seeds {seed}" for seed in seeds))
    elif status.state == "max_pages":
        steps.append(f"{resume} --max-pages {max(2 * status.fetched, 100)}")
    elif status.state == "min_harvest":
        steps.append(f"{resume} --seeds URL")
    elif status.state == "topic_pages":
        steps.append(f"{resume} --topic FILE    (with a higher max_pages)")
    elif status.state == "max_kept":
        steps.append(f"{resume} --max-kept {max(2 * status.kept, 100)}")
    else:
        steps.append(resume)
    return steps
