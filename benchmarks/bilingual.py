"""What translated keywords change: F1 of the kept pages, and the mean score of those on topic.

python benchmarks/bilingual.py PACK TOPICS... [--write FILE]
"""

import json
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np
from packs import Task, parser_for
from verdicts import Trial

from focuscrawl.relevance.pages.classifier import Case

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
        entries = [entry for entry in entries if entry["name"] in TRANSLATIONS]
        both = [e | {"keywords": e["keywords"] + TRANSLATIONS[e["name"]]} for e in entries]
        args.write.write_text(json.dumps(both))
    tasks = [task for file in args.topics for task in args.pack.tasks(file)]
    tasks = [task for task in tasks if task.topic.name in TRANSLATIONS]
    for name, group in ("one language", tasks), ("both", list(map(translated, tasks))):
        readings, trials = args.pack.readings([task.topic for task in group], links=False), []
        for task in group:
            cases = [Case(it.outline, it.matches[task.topic.name]) for it in readings.values()]
            trials.append(Trial(name, cases, [], np.array([it in task.wanted for it in readings])))
        f1 = mean(trial.result() for trial in trials)
        score = mean(np.array([c.match.score for c in it.cases])[it.wanted].mean() for it in trials)
        print(f"{name:14}F1 {f1:.3f}, keyword score on topic {score:.3f}")


if __name__ == "__main__":
    main()
