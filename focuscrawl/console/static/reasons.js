// The crawler's own sentences come in English. The common ones are put into Chinese here, and the
// rest stay as they are. A * stands for any text: $1 repeats the first, and %1 translates it too.

import { language } from "./words.js";

const SENTENCES = {
  // Verdicts
  "no keyword": "没有关键词",
  "labelled yes": "已标注为相关",
  "labelled no": "已标注为无关",
  "like a page labelled yes": "与标注为相关的页面相似",
  "like a page labelled no": "与标注为无关的页面相似",
  "holds the excluded word *": "含有排除词 $1",
  "holds none of the required words *": "缺少必需的词：$1",
  "its language, *, is not one of *": "语言为 $1，不在 $2 之内",
  "it reaches the threshold of *": "得分达到了主题 $1 的阈值",
  "its score, *, is below the threshold of *": "得分 $1，低于阈值 $2",
  "it is on topic, but --max-kept is reached": "页面相关，但保留页数已达上限",
  "with no topic, every page is kept": "未设主题，所有页面都会保留",
  "it is exported as a copy of *": "它是 $1 的副本",
  // The way of a URL
  "it is no seed, and no fetched page has a link to it that counts": "它不是种子，已抓取的页面中也没有指向它的有效链接",
  "it is being fetched, or was when the crawl ended": "正在抓取，或在任务结束时正在抓取",
  "it was to be fetched again; *": "本应重新抓取；%1",
  "labelled no, so it goes last; *": "已标注为无关，排在最后；%1",
  "better URLs go first": "更有希望的网址排在它前面",
  "the crawl is paused": "任务已暂停",
  "the crawl is not running": "任务未在运行",
  "--max-pages * is spent": "$1 页的预算已用完",
  "--max-kept * is reached": "已保留 $1 页，达到上限",
  "its host is in trouble (*)": "所在主机有故障（%1）",
  "its host rests for * s more": "所在主机还要等待 $1 秒",
  "disallowed by robots.txt": "被 robots.txt 禁止",
  "not on a seed's host (--scope seeds)": "不在种子所在的网站上",
  "deeper than --max-depth *": "超过了最大深度 $1",
  "matches --deny *": "符合禁止规则 $1",
  "matches no --allow": "不符合任何允许规则",
  "a .* file, not a page": "这是 .$1 文件，不是网页",
  "given as a seed": "它是种子网址",
  "given as a label": "它来自标注",
  "given as an example": "它是示例页面",
  "given as a counter-example": "它是反例页面",
  "given as a sitemap in robots.txt": "它是 robots.txt 中列出的站点地图",
  "a seed": "种子网址",
  "to http*": "跳转到 http$1",
  "linked from * of the fetched pages": "有 $1 个已抓取的页面链接到它",
  "parent *, anchor *, context *": "来源页 $1，锚文本 $2，上下文 $3",
  "* the topic's base rate": "$1 主题的基础比例",
  "* keywords in the pages that link to it": "$1 来源页中的关键词",
  "* keywords around its best link": "$1 最佳链接附近的关键词",
  "* the pages that link to it": "$1 链接到它的页面",
  "* its best link": "$1 指向它的最佳链接",
  "* keywords in an anchor": "$1 锚文本中的关键词",
  "* keywords around its links": "$1 链接附近的关键词",
  "* learned words in its anchor": "$1 锚文本中学到的词",
  "* a specific anchor on good pages": "$1 相关页面上的具体锚文本",
  "* the best learned word in its anchor": "$1 锚文本中学到的最有力的词",
  "* learned words in the anchors beside it": "$1 相邻锚文本中学到的词",
  "* how the links beside it did": "$1 相邻链接的表现",
  "* how anchors with the same ending did": "$1 结尾相同的锚文本的表现",
  "* how its parents' other links did": "$1 来源页上其他链接的表现",
  "* how its siblings did": "$1 同组链接的表现",
  "* how its host has done": "$1 所在主机的表现",
  "* how its folder has done": "$1 所在目录的表现",
  "* how links with the same words did": "$1 用词相同的链接的表现",
  "* an anchor that good pages dwell on": "$1 相关页面着重谈到的锚文本",
  "* standing in menus across the site": "$1 出现在全站菜单中",
  "* the meaning of its anchor": "$1 锚文本的语义",
  "* the number of links to it": "$1 指向它的链接数",
  "* links from poor pages": "$1 来自无关页面的链接",
  "ranked down as a login, share or advertising link": "属于登录、分享或广告链接，已降低优先级",
  // Hosts
  "Failed *: *": "抓取失败 $1：%2",
  "Trouble with *: *": "访问 $1 出错：%2",
  "Set aside *: *": "已暂缓 $1：%2",
  "robots.txt: *": "robots.txt：%1",
  "cannot connect: Connection refused": "无法连接：连接被拒绝",
  "cannot connect: timed out": "无法连接：超时",
  "cannot connect: *": "无法连接：$1",
  "DNS: no such host": "DNS：没有这个主机",
  "address * is outside --networks": "地址 $1 不在 --networks 的范围内",
  "cannot open the page: *": "无法打开页面：%1",
  "the download takes too long": "下载超时",
  // Site files
  "site *: * matched nothing on * page*, such as *": "站点文件 $1：%2 在 $3 个页面上都没有匹配到内容，例如 $5",
  "site *: * stopped matching on the last * page*, such as *": "站点文件 $1：%2 在最近 $3 个页面上不再匹配，例如 $5",
  "site *: * stopped matching on * page*, such as *": "站点文件 $1：%2 在 $3 个页面上不再匹配，例如 $5",
  "field '*' of '*'": "规则 $2 的字段 $1",
  "rule '*'": "规则 $1",
  // Queries
  "the ( at character * is never closed": "第 $1 个字符处的左括号没有闭合",
  "the ) at character * has no (": "第 $1 个字符处的右括号没有对应的左括号",
  "the quotation mark at character * is never closed": "第 $1 个字符处的引号没有闭合",
  "* needs a word after it": "$1 后面需要一个词",
  "* needs a word before it; to find the word, put it in quotes": "$1 前面需要一个词；要搜索它本身，请加引号",
  "* has no letter or digit to search for": "$1 中没有可搜索的文字或数字",
  "*: * is not a date, such as 2024-05-31 or 2024": "$1：$2 不是日期，请写成 2024-05-31 或 2024",
  // The console
  "the console does not answer; is focuscrawl serve still running?": "控制台没有响应，focuscrawl serve 还在运行吗？",
  "give at least one seed: the address of a page to start from": "请至少填写一个种子网址",
  "* is not an http or https URL": "$1 不是 http 或 https 网址",
  "the name * is taken": "名称 $1 已被占用",
  "a name has up to 60 letters, digits, dots and dashes, and no spaces": "名称最多 60 个字符，可用文字、数字、点和连字符，不能有空格",
  "there is no crawl named *": "没有名为 $1 的任务",
  "the crawl is running already": "任务已在运行",
  "the topic * needs keywords": "主题 $1 需要关键词",
  "two topics are named *; give each its own name": "有两个主题都叫 $1，请分别命名",
  "* is both a keyword and excluded": "$1 既是关键词又是排除词",
  "a keyword needs a letter or a digit": "关键词需要包含文字或数字",
  "*: file is not a database": "$1：文件不是数据库",
  "the page is no longer open; open it again": "页面已关闭，请重新打开",
  "this is a document; rules read HTML, XML and JSON": "这是文档；规则只能读取 HTML、XML 和 JSON",
  "this page is JSON, so give each value as text": "此页面是 JSON，请直接输入要提取的值",
  "no rule gives these samples back; take each field's first from one row": "找不到符合这些样本的规则，请从同一行中选取各个字段",
  "a field's name is plain text, and does not begin with _": "字段名须为普通文字，且不能以 _ 开头",
  "*: * is not in the page; *": "$1：页面中没有 $2，请按页面显示的原样输入",
};

const PATTERNS = Object.entries(SENTENCES).map(([english, chinese]) => {
  const pieces = english.split("*").map((piece) => piece.replace(/[.?()+]/g, "\\$&"));
  return [new RegExp(`^${pieces.join("(.*?)")}$`, "s"), chinese];
});

function inChinese(text) {
  for (const [pattern, chinese] of text.length < 1000 ? PATTERNS : []) {
    const found = pattern.exec(text);
    if (found) return chinese.replace(/([$%])(\d)/g, (_, sign, n) => (sign === "%" ? inChinese(found[n]) : found[n]));
  }
  return text;
}

export function explain(text) {
  if (language() === "zh") return inChinese(text);
  return text.replace(/^[a-z](?=[a-z]*[ ,])/, (first) => first.toUpperCase());
}
