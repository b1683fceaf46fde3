"""A crawl's status in words: the figures, why it stopped, and what to run next."""

import shlex
import sqlite3
from itertools import islice

from focuscrawl.frontier.contract import State
from focuscrawl.store.folder import Folder
from focuscrawl.store.status import Status
from focuscrawl.store.trail import seeds_led_away
from focuscrawl.store.why import shown

_HOSTS_SHOWN = 5
_UNSURE_PAGES, _UNSURE_SHARE = 3, 0.1  # so many close calls, and this share of the kept pages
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
_STATES = {
    "new": "Not begun",
    "running": "Running",
    "paused": "Paused",
    "killed": "Stopped: the last run ended abruptly; nothing that it stored is lost",
    "finished": "Finished: no URL is left to fetch",
    "max_pages": "Stopped: reached --max-pages",
    "max_kept": "Stopped: reached --max-kept",
    "topic_pages": "Stopped: the topics have spent their own max_pages",
    "min_harvest": "Stopped: the topic looks exhausted; its harvest fell below --min-harvest",
    "max_time": "Stopped: reached --max-time",
    "recrawled": "Finished: every page that was due has been visited",
    "recrawl_pages": "Stopped: the recrawl reached its --max-pages",
    "per_day": "Stopped: today's --per-day is spent",
    "stopped": "Stopped by `focuscrawl stop`",
    "shutdown": "Stopped: interrupted",
    "error": "Stopped by an error; see crawl.log",
}


def describe(status: Status, db: sqlite3.Connection, folder: Folder) -> str:
    headline = _STATES.get(status.state, f"Stopped: {status.state}")
    if status.state == "finished" and (status.queued or status.to_retry):
        headline = "Finished: nothing more can be fetched now"
    lines = [f"{headline}.", *_figures(status), *_load_table(status), *_hosts(status)]
    lines += _doubts(status) + _held_back(status)
    led_away = _led_away(status, db)
    if led_away:
        lines.append("Seeds that redirect to another host, which --scope seeds leaves out:")
        lines += [f"  {seed[:200]} to {target[:200]}" for seed, target in led_away.items()]
        lines.append("To crawl such a host, add the new address to --seeds.")
    if not (status.kept or status.records or status.ailing_rules) and status.state not in (
        "running",
        "paused",
    ):
        lines += _why_nothing_is_kept(status, db)
    lines.append("Next:")
    steps = _next_steps(status, shlex.quote(str(folder)), led_away)
    lines += [f"  {command}" for command in steps]
    return "\n".join(lines)


def _figures(status: Status) -> list[str]:
    lines = [f"  Fetched {status.fetched:,} pages and kept {status.kept:,} ({status.harvest:.0%})."]
    if status.duplicates:
        lines.append(f"  {status.duplicates:,} more are duplicates of those.")
    if status.visits is not None:
        found = ", ".join(f"{count:,} {what}" for what, count in sorted(status.visits.items()))
        due = f" The next visit is due at {status.next_visit_at}." * bool(status.next_visit_at)
        nothing = "no visit yet" if status.state in ("running", "paused") else "no visit"
        lines.append(f"  This recrawl: {found or nothing}.{due}")
    if len(status.topics) > 1:
        lines += [f"    {name}: {kept:,}" for name, kept in status.topics.items()]
    if status.records:
        lines.append(f"  Records: {', '.join(f'{n:,} {it}' for it, n in status.records.items())}.")
    others = {
        "in progress": status.in_progress,
        "to retry": status.to_retry,
        "failed": status.failed,
        "refused": status.refused,
        "out of scope": status.out_of_scope,
    }
    counts = [f"{status.queued:,} queued", *(f"{n:,} {name}" for name, n in others.items() if n)]
    lines.append(f"  URLs: {', '.join(counts)}.")
    if status.bloom:
        lines.append(f"  {status.bloom}.")
    return lines


def _unsure_topics(status: Status) -> list[str]:
    if status.judging_left or status.state in ("running", "paused"):
        return []
    least = {name: max(_UNSURE_PAGES, _UNSURE_SHARE * kept) for name, kept in status.topics.items()}
    return [name for name, count in status.unsure.items() if count >= least[name]]


def _doubts(status: Status) -> list[str]:
    if status.judging_left and status.fetched and status.state not in ("running", "paused"):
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
    hosts = [host for host in status.troubled_hosts if host.set_aside or not status.fetched]
    if not hosts:
        return []
    heading = "Set aside, to be tried by a later run:" if status.hosts_set_aside else "In trouble:"
    lines = [heading]
    for host in hosts[:_HOSTS_SHOWN]:
        wait = f" (not before {host.not_before})" if host.not_before else ""
        lines.append(f"  {host.origin}: {host.problem}{wait}")
    if status.hosts_set_aside > _HOSTS_SHOWN:
        lines.append(f"  and {status.hosts_set_aside - _HOSTS_SHOWN:,} more; see crawl.log")
    return lines


def _held_back(status: Status) -> list[str]:
    sections = {
        "Rules that do not match; has the site changed?": [
            rule["message"] for rule in status.ailing_rules
        ],
        "Blocked; the pages that are stored stay as they were:": [
            f"{host['origin']}: {host['reason']}, at {host['urls']:,} of its URLs"
            for host in status.blocked_hosts
        ],
        "Held back as likely traps (--traps off fetches them):": status.traps,
        "Mirrors, crawled once:": [f"{copy} of {of}" for copy, of in status.mirrors.items()],
    }
    if status.options.get("traps") == "off":
        sections = dict(list(sections.items())[:2])
    lines = []
    for heading, items in sections.items():
        lines += [heading] * bool(items) + [f"  {item[:300]}" for item in items[:_HOSTS_SHOWN]]
    return lines


def _led_away(status: Status, db: sqlite3.Connection) -> dict[str, str]:
    if status.options.get("scope") != "seeds" or not status.out_of_scope:
        return {}
    return dict(islice(seeds_led_away(db), _HOSTS_SHOWN))


def _why_nothing_is_kept(status: Status, db: sqlite3.Connection) -> list[str]:
    lines = _best_scores(db) if status.fetched else ["Nothing was kept: no page was downloaded."]
    reasons = db.execute(
        f"""SELECT reason, count(*), min(url) FROM urls
            WHERE state IN ({State.WAITING}, {State.FAILED}, {State.REFUSED}, {State.OUT_OF_SCOPE})
                OR (state = {State.DONE} AND NOT counted)
            GROUP BY reason ORDER BY 2 DESC LIMIT 3"""
    ).fetchall()
    if reasons and status.fetched:
        lines.append("URLs that gave no page:")
    for reason, count, url in reasons:
        lines.append(f"  {reason}: {url[:200]}" + (f" and {count - 1:,} more" if count > 1 else ""))
    return lines


def _best_scores(db: sqlite3.Connection) -> list[str]:
    best = db.execute(
        """SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'),
               json_extract(value, '$[2]'), url, json_extract(value, '$[3]')
           FROM (SELECT url, verdicts FROM pages ORDER BY score DESC LIMIT 3), json_each(verdicts)
           ORDER BY 1 DESC LIMIT 3"""
    ).fetchall()
    if best and best[0][4]:
        return [f"Nothing was kept. Even the best page, {best[0][3][:200]}, is out: {best[0][4]}."]
    if not best or best[0][0] >= best[0][1]:
        return [
            "Nothing was kept: the pages that qualify were dropped, or wait to be fetched again."
        ]
    if best[0][0] == 0:
        advice = "Try other keywords, in the language of the pages, or seeds nearer the topic."
        return ["Nothing was kept: the best score was 0, since no page holds a keyword.", advice]
    heading = f"Nothing was kept: no page reached the threshold of {best[0][1]:g}. The best scores:"
    rows = [f"  {shown(score)}  {url[:200]}  ({reason})" for score, _, reason, url, _ in best]
    return [heading, *rows, "Try a lower --threshold, more keywords, or seeds nearer the topic."]


def _next_steps(status: Status, folder: str, led_away: dict[str, str]) -> list[str]:
    steps = []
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
    if status.state in ("running", "paused"):
        steps.append(f"focuscrawl {'resume' if status.state == 'paused' else 'stop'} {folder}")
    elif status.visits is not None:
        everything = " --all" * (status.state == "recrawled")
        steps.append(f"focuscrawl recrawl {folder}{redis}{everything}")
    elif not status.queued and not status.to_retry:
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
