"""Words that say nothing about a subject."""

_ENGLISH = """
about above across after again against all almost along already also although always am among an
and another any are aren around as at be because been before being below between both but by can
cannot could couldn did didn do does doesn doing don down during each either else etc even ever
every few for from further had hadn has hasn have haven having he her here hers herself him himself
his how however if in into is isn it its itself just least less ll many may me might more most much
must my myself neither no nor not now of off often on once only onto or other others our ours
ourselves out over own per rather re same several shall she should shouldn since so some still such
than that the their theirs them themselves then there therefore these they this those though
through thus to too toward towards under until up upon us ve very via was wasn we were weren what
when where whether which while who whom whose why will with within without would wouldn yet you
your yours yourself
"""

_CHINESE = """
的 地 得 了 着 过 是 在 有 和 与 及 或 而 且 并 但 则 若 如 即 就 都 也 还 又 再 才 很 更 最 太
不 没 无 非 未 为 以 于 对 从 到 向 由 把 被 给 让 将 会 能 可 要 应 之 其 此 该 这 那 哪 各 每
某 所 者 等 个 些 一 我 你 您 他 她 它 吗 呢 吧 啊 呀 么 上 下 中 内 里 时 后 前 来 去 说 已 只
仅 亦 因 当 至 同 我们 你们 他们 她们 它们 自己 这个 那个 这些 那些 这样 那样 这种 这里 那里
什么 怎么 如何 为什么 一个 一些 一种 以及 或者 并且 而且 但是 然而 不过 因为 所以 因此 如果 虽然
由于 对于 关于 为了 通过 根据 可以 可能 能够 应该 已经 正在 没有 不是 就是 还是 只是 其中 其他
之后 之前 之间 以后 以上 以下 同时 然后 否则 是否 所有 任何 非常 进行 作为
"""

STOP_WORDS = frozenset((_ENGLISH + _CHINESE).split())
