"""Places texts and topics so that a cosine says much the same with any model, in either language.

A model's vectors all lean one way, by an amount that depends on the model and the language. The
lean is measured on a few everyday words and taken out, which leaves what is particular to a text.
"""

from collections.abc import Sequence

import numpy as np

from focuscrawl.semantic.encoder import Encoder, unit
from focuscrawl.semantic.network import Vectors
from focuscrawl.topics.folding import HAN_RUN
from focuscrawl.topics.model import Topic

PHRASE_TOKENS = 16
LEAD_TOKENS = 64
REPULSION = 0.5  # of excluded words and counter-examples; the topic's own words pull with 1
MOST_EXAMPLES = 32

# English, then Chinese.
_EVERYDAY = (
    "home, contact us, history, news, people, search, read more, city, company, science, "
    "government, sport, art, animal, technology, war, language, water, money, family, John Smith, "
    "London, China, 2010, book, school, food, health, computer, music, law, house",
    "首页, 联系我们, 历史, 新闻, 人物, 搜索, 阅读全文, 城市, 公司, 科学, 政府, 体育, 艺术, 动物, "
    "技术, 战争, 语言, 水, 钱, 家庭, 王伟, 伦敦, 中国, 2010年, 书, 学校, 食物, 健康, 电脑, 音乐, "
    "法律, 房子",
)


class Space:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        everyday = (encoder.encode(words.split(", "), PHRASE_TOKENS) for words in _EVERYDAY)
        self._leans = unit(np.array([vectors.sum(0) for vectors in everyday]))

    def place(self, texts: Sequence[str], most_tokens: int) -> Vectors:
        """Return a unit vector for each text, or zeros if the model cannot read it."""
        vectors = self._encoder.encode(texts, most_tokens)
        leans = self._leans[[int(_is_chinese(text)) for text in texts]]
        return unit(vectors - leans * (vectors * leans).sum(1, keepdims=True))

    def direction(self, topic: Topic) -> Vectors:
        """Return the topic's unit vector, or zeros if it has no words that the model can read."""
        words = [*topic.keywords, *(word for group in topic.require for word in group)]
        weights = dict(topic.weights)
        weighed = np.array([weights.get(word, 1.0) for word in words], "f4")
        toward = unit(weighed @ self.place(words, PHRASE_TOKENS)) + self._mean(topic.example_texts)
        if not toward.any():
            return toward
        away = self._mean(topic.exclude) + self._mean(topic.counter_example_texts)
        return unit(unit(toward) - REPULSION * unit(away))

    def _mean(self, texts: Sequence[str]) -> Vectors:
        return unit(self.place(texts[:MOST_EXAMPLES], LEAD_TOKENS).sum(0))


def _is_chinese(text: str) -> bool:
    return HAN_RUN.search(text, 0, 200) is not None
