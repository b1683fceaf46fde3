"""What becomes of the scores that a user's code sets on a `PageItem`. No Scrapy engine runs."""

import math
from datetime import date

import numpy as np
import pytest
from scrapy.http import HtmlResponse
from scrapy.settings import Settings

from focuscrawl import CrawlError, PageItem
from focuscrawl.core.frontier import Release
from focuscrawl.core.messages import Code
from focuscrawl.core.page import Page
from focuscrawl.core.reasons import Reason
from focuscrawl.items.scores import SCORER, scorer_class
from focuscrawl.node.analysers.extractor import Extractor, ExtractorConfig, Task
from focuscrawl.node.cluster import codec
from focuscrawl.node.reprocess import reprocess
from focuscrawl.pipelines.relevance import judge
from focuscrawl.relevance.pages.training import all_first_verdicts, first_verdicts, fit, stamps_of
from focuscrawl.storage.records import records
from support.subjects import BREAD, SKY, article, home, magazine, paths
from support.web import Reply, redirect
from support.writers import HOME, DryCrawl


class PipedCrawl(DryCrawl):
    """Each page is a real `PageItem`, which passes `pipeline` and then a cluster's codec."""

    pipeline = None
    judges = True

    def _read(self, lease, reply):
        config, body = self.writer.config, reply.body.encode()
        extractor = Extractor(ExtractorConfig.of(config.options, config.topics))
        response = HtmlResponse(lease.url, body=body, headers={"Content-Type": reply.type})
        item = PageItem(lease, response, extractor(Task(body, lease.url, reply.type)))
        if self.judges:
            judge(item, config)
        if self.pipeline:
            self.pipeline(item, lease.url.removeprefix(HOME))
        item.settle(config)
        record = item.record(config)
        report = codec.Report(lease, item.outcome(config, record), Release(0), record)
        report = codec.decode_report(codec.encode_report(report))
        return report.outcome, report.record


@pytest.fixture
def piped(tmp_path):
    crawl = PipedCrawl(tmp_path, magazine(sky=6, bread=6))
    yield crawl
    crawl.close()


def setting(**fields_by_path):
    return lambda item, path: item.update(fields_by_path.get(path, {}))


def test_a_pages_score_outlasts_all_rejudging_but_yields_to_a_label(piped):
    piped.pipeline = setting(**{"/bread/1": {"score": 0.8}, "/sky/1": {"score": np.float32(0.25)}})
    piped.open(keywords=SKY).run()
    wanted = paths("sky", 6) - {"/sky/1"} | {"/bread/1"}
    assert piped.kept() == wanted

    piped.open(keywords=f"{SKY},nebula").run()
    piped.label("/sky/2", True)
    list(reprocess(piped.writer))
    assert piped.kept() == wanted
    for path, score in (("/bread/1", 0.8), ("/sky/1", 0.25)):
        (topic,) = piped.why(path).topics
        assert (topic.score, topic.reason) == (score, "scored by a pipeline")

    piped.label("/bread/1", False)
    assert "/bread/1" not in piped.kept()
    piped.label("/bread/1", None)
    assert piped.why("/bread/1").topics[0].score == 0.8
    piped.edit(threshold=0.2)
    assert "/sky/1" in piped.kept()


def test_a_score_counts_as_set_even_if_it_equals_ours(piped):
    piped.pipeline = lambda item, path: item.update(score=item["score"] * 1)
    piped.open(keywords=SKY).run(2)
    assert {it["topic"].reason.code for it in piped.verdicts().values()} == {Code.OWN_SCORE}


def test_each_topic_is_scored_by_itself_and_its_rules_still_hold(piped):
    def pipeline(item, path):
        if path == "/sky/1":
            item["topics"]["bread"] = 0.9
        elif path == "/sky/2":
            del item["topics"]["sky"]
        elif path == "/":
            item["score"] = 1

    sky = piped.topic_file(f'keywords = "{SKY}"\nexclude = ["invoice"]')
    piped.pipeline = pipeline
    piped.open(topic=[sky, piped.topic_file(f'keywords = "{BREAD}"', "bread")]).run()
    assert piped.kept("sky") == paths("sky", 6) - {"/sky/2"}
    assert piped.kept("bread") == paths("bread", 6) | {"/", "/sky/1"}
    assert piped.verdicts()["/sky/1"]["sky"].reason.code is not Code.OWN_SCORE


def test_unjudged_pages_stay_kept_until_they_are_reprocessed(piped):
    piped.judges, piped.pipeline = False, setting(**{"/sky/1": {"score": 0}})
    piped.open(keywords=SKY).run()
    piped.open(keywords=f"{SKY},nebula").run()
    piped.label("/bread/1", False)
    assert piped.kept() == set(piped.routes) - {"/sky/1", "/bread/1"}
    piped.label("/bread/1", None)
    assert piped.kept() == set(piped.routes) - {"/sky/1"}
    assert piped.why("/bread/1").rule_code == Reason(Code.UNJUDGED)
    list(reprocess(piped.writer))
    assert piped.kept() == paths("sky", 6) - {"/sky/1"}


def test_links_inherit_the_users_score_of_their_page(piped):
    piped.routes = {
        "/": home([("/a", "comet"), ("/b", "comet")]),
        "/a": article("sky", 1, ["/from-a"]),
        "/b": article("bread", 1, ["/from-b"]),
    }
    piped.pipeline = setting(**{"/a": {"score": 0}, "/b": {"score": 1}})
    piped.open(keywords=SKY, strategy="best-first", max_pages=3).run(3)
    assert piped.why("/from-b").priority > piped.why("/from-a").priority


@pytest.mark.parametrize("options", [{"keywords": SKY}, {}], ids=["learned", "no topic"])
def test_a_links_score_outlasts_later_inlinks_redirects_and_edits(piped, options):
    def pipeline(item, path):
        if path == "/":
            scores = {"/shunned": 0.0, "/old": 0.95, "/sky/1": 0.6, "/sky/2": 0.5, "/asked": 0.1}
            item.link_scores = {HOME + path: score for path, score in scores.items()}
        elif path == "/sky/1":
            item.link_scores[f"{HOME}/sky/2"] = 0.3

    lure = ("/shunned", "comet telescope orbit")
    piped.routes |= {
        "/": home([lure, "/old", "/sky/1", "/sky/2", "/asked"]),
        "/old": redirect("/new"),
        "/new": article("bread"),
        "/sky/1": article("sky", 1, [lure, "/sky/2", "/asked"]),
    }
    piped.pipeline = pipeline
    piped.open(**options).run(4)
    assert piped.fetched == ["/", "/old", "/new", "/sky/1"]
    piped.open(keywords=BREAD, strategy="best-first")
    for path, score in (("/shunned", 0.0), ("/sky/2", 0.5), ("/new", 0.95)):
        why = piped.why(path)
        assert (why.priority, why.priority_reasons) == (score, ["scored by a pipeline"])
    piped.label("/asked", True)
    piped.run(1)
    assert piped.fetched[-1] == "/asked"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"score": 7}, "from 0 to 1, not 7"),
        ({"score": math.nan}, "not nan"),
        ({"score": "0.5"}, "not '0.5'"),
        ({"topics": {"tea": 1}}, "no topic 'tea', only topic"),
        ({"topics": ["topic"]}, "not a dict"),
    ],
)
def test_a_bad_score_is_named(piped, fields, message):
    piped.pipeline = setting(**{"/": fields})
    with pytest.raises(CrawlError, match=message):
        piped.open(keywords=SKY).run()


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        (lambda item, _: item.update(score=1), "needs a topic"),
        (lambda item, _: item.link_scores.update({"/sky/0": 1}), "not in its links"),
        (lambda item, _: item.records.append({"a": 1}), "not add any"),
    ],
)
def test_a_change_that_could_have_no_effect_is_named(piped, pipeline, message):
    piped.pipeline = pipeline
    with pytest.raises(CrawlError, match=message):
        piped.open().run()


@pytest.mark.parametrize(
    ("path", "message"), [("nowhere.Scorer", "cannot load"), ("math.sqrt", "score_page or")]
)
def test_a_setting_that_names_no_scorer_is_refused(path, message):
    with pytest.raises(CrawlError, match=message):
        scorer_class(Settings({SCORER: path}))


def test_a_pages_records_are_stored_as_the_pipeline_left_them(piped):
    def pipeline(item, path):
        item.records = [row for row in item.records if row["name"] != "b"]
        item.records[0]["seen"] = date(2024, 5, 1)

    site = piped.home / "site.toml"
    site.write_text(f'seeds = ["{HOME}/"]\n[[records]]\neach = "li"\nfields = {{ name = "b" }}')
    piped.routes = {"/": Reply("<ul><li><b>a</b></li><li><b>b</b></li></ul>")}
    piped.pipeline = pipeline
    piped.open(site=str(site)).run()
    assert [(it["name"], it["seen"]) for it in records(piped.writer.db)] == [("a", "2024-05-01")]


def test_pages_judged_together_get_the_verdicts_that_each_would_alone(piped):
    piped.open(keywords=SKY).run()
    config, reader = piped.writer.config, piped.writer.collection.sampler.reader
    pages = [Page(HOME, "", text, "en", None, "utf-8", ()) for text in (SKY, BREAD, "")]
    readings = [reader.read(it, links=False) for it in pages]
    alone = [first_verdicts(config.topics, config.models, it) for it in readings]
    assert all_first_verdicts(config.topics, config.models, readings) == alone
    assert alone[0] != alone[1]


def test_a_workers_verdict_stands_only_if_it_had_the_classifier_in_force(piped):
    piped.open(keywords=SKY).run()
    collection, models = piped.writer.collection, piped.writer.config.models
    reading = collection.sampler.reader.read(Page(HOME, "", SKY, "en", None, "", ()), links=False)
    true = collection.judging.verdicts(HOME + "/new", reading)
    theirs = {name: verdict._replace(score=0.1234) for name, verdict in true.items()}
    sent = codec.decode_models({name.encode(): it.to_bytes() for name, it in models.items()})
    assert collection.judging.verdicts(HOME + "/new", reading, theirs, stamps_of(sent)) == theirs
    older = stamps_of(dict.fromkeys(models, fit([]).classifier))
    assert collection.judging.verdicts(HOME + "/new", reading, theirs, older) == true
