"""The files in examples/topics, and the page that describes them."""

import re

import pytest

from focuscrawl.config.topicfile import KEYS, read_topics
from support.shared import ROOT
from support.subjects import article, home
from support.web import Reply
from support.writers import DryCrawl

EXAMPLES = ROOT / "examples/topics"
POLICY = "The new policy doubles the subsidy for an electric vehicle and its charging station. "
CHINESE = "新的政策提高了新能源汽车的补贴，并且减免购置税，各地还要建设更多的充电桩。"


def dated(text, day="2024-05-01", language="en"):
    head = f'<meta property="article:published_time" content="{day}"><title>News</title>'
    return Reply(f'<html lang="{language}"><head>{head}</head><body><p>{text * 6}</p></body>')


def crawled(folder, name, pages):
    crawl = DryCrawl(folder, {"/": home(list(pages)), **pages})
    crawl.open(topic=str(EXAMPLES / name), deny="example.*").run()
    return crawl


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.name)
def test_each_example_loads_with_no_warning(path, caplog):
    (topic,) = read_topics(str(path))
    assert topic.name == path.stem
    assert topic.seeds
    assert not caplog.text


def test_the_manual_shows_a_real_file_and_every_key():
    manual = (ROOT / "docs/reference/topic-files.md").read_text("utf-8")
    (shown,) = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    assert shown in (EXAMPLES / "ev-policy.toml").read_text("utf-8")
    assert [key for key in KEYS if f"`{key}`" not in manual] == []


def test_each_rule_of_the_policy_topic_decides_a_page(tmp_path):
    french = "Le gouvernement et les régions ont décidé que la prime est pour tous les ménages. "
    wanted = {
        "/english": dated(POLICY),
        "/chinese": dated(CHINESE, language="zh"),
        "/synonyms": dated("A regulation gives a rebate and a tax credit for electric cars. "),
        "/first-day": dated(f"From today, a tax credit is law. {POLICY}", "2023-01-01"),
    }
    unwanted = {
        "none of the required words 政策, policy": dated(POLICY.replace("policy", "dealer")),
        "none of the required words 新能源汽车": dated(
            "A policy: an electric subsidy per vehicle. "
        ),
        "excluded word test drive": dated(f"{POLICY} Book your test drives. "),
        "before 2023-01-01": dated(POLICY, "2022-12-31"),
        "its language, fr": dated(f"{french * 3} EV policy: subsidy. ", language="fr"),
    }
    pages = wanted | {f"/{at}": reply for at, reply in enumerate(unwanted.values())}
    crawl = crawled(tmp_path, "ev-policy.toml", pages)
    assert crawl.kept() == set(wanted)
    for at, rule in enumerate(unwanted):
        assert rule in crawl.why(f"/{at}").rule
    crawl.close()


def test_the_examples_tell_a_comet_from_the_airliner(tmp_path):
    comet = "At perihelion the comet's nucleus sheds ice and dust along its orbit near the Sun. "
    airliner = "Airlines flew the Comet airliner, a jet aircraft with a pressurised fuselage. "
    pages = {"/comet": dated(comet), "/airliner": dated(airliner), "/bread": article("bread")}
    crawl = crawled(tmp_path, "comets.toml", pages)
    assert crawl.kept() == {"/comet"}
    crawl.close()


def test_a_weight_makes_its_keyword_count_for_more(tmp_path):
    crawl = DryCrawl(tmp_path, {"/": article("sky")})
    scores = []
    for heavy in ("comet", "dough"):
        topic = crawl.topic_file(f'keywords = "comet, dough"\nweights = {{ {heavy} = 5 }}')
        crawl.open(heavy, topic=topic).run()
        scores.append(crawl.why("/").topics[0].score)
    crawl.close()
    assert scores[0] > scores[1]
