"""What translated keywords change: F1 of the kept pages, and the mean score of those on topic.

python benchmarks/bilingual.py PACK TOPICS... [--write FILE]
"""

import json
from dataclasses import replace
from pathlib import Path
from statistics import mean

from packs import Task, parser_for
from verdicts import Deck, after, cases_of

TRANSLATIONS = json.loads((Path(__file__).parent / "topics/translations.json").read_bytes())


def translated(task: Task) -> Task:
    topic = task.topic
    keywords = (*topic.keywords, *TRANSLATIONS[topic.name])
    return replace(task, topic=replace(topic, name=f"{topic.name} in both", keywords=keywords))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--write", type=Path, help="the topics in both languages, for a live crawl")
    args = parser.parse_args()
    if args.write:
        entries = [entry for file in args.topics for entry in json.loads(file.read_bytes())]
        both = [e | {"keywords": e["keywords"] + TRANSLATIONS[e["name"]]} for e in entries]
        args.write.write_text(json.dumps(both))
    tasks = [task for file in args.topics for task in args.pack.tasks(file)]
    cases = cases_of(args.pack, [*tasks, *map(translated, tasks)])
    for name, group in ("one language", cases[: len(tasks)]), ("both", cases[len(tasks) :]):
        decks = [Deck(each) for each in group]
        f1 = mean(after([], deck.all) for deck in decks)
        score = mean(mean(case.match.score for case in deck.on) for deck in decks)
        print(f"{name:14}F1 {f1:.3f}, keyword score on topic {score:.3f}")


if __name__ == "__main__":
    main()
