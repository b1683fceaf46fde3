"""Lists the phrases of error, challenge, login and refusal pages, in English and Chinese."""

import re

_THING = "page|content|article|post|document|resource|file|url|item|product|story|thread|topic"
_SITE = "site|website|service|system|server|page|portal|platform|forum|store"
_ZH_THING = "页面|网页|頁面|網頁|文章|内容|內容|信息|资源|文件|稿件|帖子|主题|链接|地址|商品|新闻"
_ZH_SITE = "网站|網站|本站|站点|系统|系統|服务器?|伺服器|平台|页面|论坛"
# For each interstitial: what a heading says, whole, and what a sentence says. Both in lower case.
_PHRASES = {
    "challenge": (
        r"just a moment|attention required|access denied|(?:403 )?forbidden|security check"
        r"|are you a (?:human|robot)|(?:human|bot) verification|captcha"
        r"|one more step|request (?:rejected|blocked)|too many requests"
        r"|pardon our interruption"
        r"|(?:安全|人机|访问|滑动)(?:验证|驗證)|访问(?:被拒绝|受限)|禁止访问|请输入验证码",
        r"checking (?:your browser|if the site connection)|enable javascript and cookies to"
        r"|(?:verify(?:ing)?|confirm|prove|make sure) (?:that )?you(?: are|'re) "
        r"(?:a human|human|not a)"
        r"|(?:complete|solve) the (?:security check|captcha)|unusual traffic from your"
        r"|you have been blocked|your (?:request|access|ip)\b.{0,30} (?:blocked|limited|denied)"
        r"|(?:请|請).{0,8}(?:完成.{0,6}[验驗][证證]|[拖滑]动.{0,4}滑块)"
        r"|正在(?:检查|验证)您的浏览器"
        r"|(?:访问|请求|操作).{0,4}(?:过于|太过?)频繁"
        r"|您的(?:访问|请求|ip).{0,20}(?:异常|拦截|阻断)"
        r"|请输入验证码.{0,4}继续|确认您是真人|证明[您你]不是机器人"
        r"|完成验证后.{0,4}继续|正在进行安全(?:检查|验证)",
    ),
    "maintenance": (
        rf"(?:(?:{_SITE}) )?(?:is )?(?:(?:under|down for) (?:scheduled )?maintenance"
        r"|maintenance mode|offline)"
        r"|(?:site|website|scheduled) maintenance|maintenance in progress|temporarily unavailable"
        r"|we(?:'ll| will) be (?:right )?back(?: soon| shortly)?"
        r"|(?:50[0234] )?(?:service (?:temporarily )?unavailable|bad gateway|internal server error)"
        rf"|(?:{_ZH_SITE})?(?:正在(?:升级)?[维維][护護]中?|(?:升级|[维維][护護])+中)",
        rf"\b(?:(?:{_SITE}) is|we are|we're) (?:\w+ly |now )?(?:temporarily unavailable"
        r"|(?:under(?:going)?|(?:down|offline|closed|unavailable) (?:for|due to)|performing|doing)"
        r" (?:\w+ ){0,2}maintenance)|briefly unavailable for scheduled maintenance"
        rf"|\b(?:{_SITE}) is being (?:upgraded|updated|maintained)\b.{{0,80}}\b(?:back|again)\b"
        rf"|正在对(?:{_ZH_SITE})进行.{{0,4}}(?:维护|升级)"
        r"|error establishing a database connection"
        r"|^(?:scheduled )?maintenance\b.{0,200}(?:try again|check back|come back|be back)"
        r"|^(?:系统|网站)?维护.{0,80}稍[后候]再"
        rf"|(?:{_ZH_SITE})(?:目前|当前)?(?:正在(?:进行|進行)?.{{0,4}}(?:[维維][护護]|升[级級])"
        r"|(?:升[级級]|[维維][护護]|改版)+中(?!心)|繁忙，?请稍|暂时(?:无法访问|不可用|关闭))",
    ),
    "missing": (
        rf"(?:(?:http )?(?:error )?404(?: error)?\W*)?(?:(?:{_THING}) )?not found(?:\W*404\W*)?"
        r"|(?:error )?404(?: error|错误|页面)?|nothing (?:was )?found|no such (?:page|article|post)"
        r"|file or directory not found|page (?:unavailable|does not exist|missing)"
        rf"|(?:404\W*)?(?:(?:{_ZH_THING})(?:不存在|未找到|没有?找到|找不到了?)"
        rf"|(?:找不到|未找到|无法找到)该?(?:{_ZH_THING}))",
        rf"\b(?:the|this|that) (?:requested )?(?:{_THING})\b"
        r"(?: (?:that )?you[\w' ]{1,35}?| /\S*)?"
        r" (?:(?:could|can|was|is) ?(?:not|n't|'t) (?:be )?found"
        r"|does ?(?:not|n't) (?:seem to )?exist"
        r"|no longer exists|is no longer available"
        r"|(?:has|may have|might have) been (?:removed|deleted))"
        rf"|\bwe (?:could|can) ?(?:not|n't|'t) (?:seem to )?find (?:the|that|this) (?:{_THING})\b"
        rf"|(?:^|[，！!：:、 ]|该|此|本|的|当前)(?:{_ZH_THING})(?:可能)?(?:已经?)?"
        r"(?:不存在|未找到|没有?找到|找不到|不见了|走丢了|(?:已|被|已被.{0,3})(?:删除|刪除|移除))"
        rf"|(?:找不到|[没沒]有找到|[无無]法找到)[您你该此].{{0,6}}(?:{_ZH_THING})",
    ),
    "login": (
        r"(?:please )?(?:log|sign)[ -]?(?:in|on)(?: required| to .{1,30})?|(?:user|member) login"
        r"|authentication required"
        r"|(?:用户|会员|账号|系统|请先?|需要)?(?:登录|登陆|登入)|统一身份认证.{0,2}",
        r"(?:log(?:ged)?|sign(?:ed)?)[ -]?in (?:or \w+ )?to (?:view|see|access|continue|read)"
        r"|^(?:login|sign-in|authentication) required\W*$"
        r"|(?:登录|登陆|登入)[后後](?:才能|才可以?|方可|再|即可|可)?(?:查看|访问|浏览|阅读|继续)"
        r"|[请請]登[录入]以(?:查看|[检檢][视視]|[继繼][续續])"
        r"|请先登[录陆](?!.{0,4}(?:评论|回复|留言|发表))|您(?:还没有|尚未|未)登[录陆]",
    ),
    # Unlike a challenge, it will not pass: the page is for another network, country or role.
    "refusal": (
        r"(?:401 )?(?:unauthori[sz]ed|not authori[sz]ed)(?: access)?|permission denied"
        r"|(?:access restricted|restricted (?:access|area|content))|members only"
        r"|(?:451 )?unavailable for legal reasons"
        r"|(?:[无無]|[没沒]有)(?:访问|訪問)?[权權]限?(?:访问|訪問|查看)?|[权權]限不足|拒[绝絕](?:访问|訪問|存取)",
        r"\byou(?: do not| don't) have (?:\w+ ){0,2}(?:permissions?|access|rights|privileges) to"
        r" (?:access|view|see|read|open|visit|this)\b"
        r"|\byou(?: are|'re) not (?:authori[sz]ed|allowed|permitted) to (?:access|view|see|read)"
        rf"|\b(?:this|our) (?:{_THING}|{_SITE}) (?:is|can) (?:\w+ly )?"
        r"(?:(?:not |un)(?:available|accessible) (?:in|from) your (?:country|region|location|area)"
        r"|(?:only (?:available|accessible|be (?:accessed|viewed))|(?:available|accessible) only"
        r"|restricted) .{0,40}(?:campus|network|intranet|vpn))"
        r"|^access (?:to this \w+ )?is (?:denied|restricted|limited to)"
        r"|\byour ip\b.{0,40} not (?:allowed|authori[sz]ed|permitted|in |on |within)"
        r"|[您你].{0,12}(?:[无無][权權]限?|[没沒]有.{0,2}[权權]限)(?:访问|訪問|查看|浏览|瀏覽|阅读|进入)"
        r"|[您你](?:[没沒]有|[无無])(?:访问|訪問|查看|浏览|瀏覽|阅读).{0,10}[权權]限|[您你]的.{0,4}[权權]限不足"
        r"|(?:[您你]|当前).{0,6}ip.{0,24}(?:不在|不是|并非|不[属屬][于於]|不允许|[无無]法访问)"
        rf"|(?:{_ZH_THING}|{_ZH_SITE}|栏目)(?:仅限?|僅限?|只限|只能)(?:允许|供|在|[对對])?"
        r"(?:校[内內园園]|[内內][网網部]|局域网).{0,10}(?:访问|訪問|浏览|瀏覽|查看|[开開]放)"
        r"|[您你]所在的?(?:国家|地区|区域).{0,6}(?:[无無]法|不能|不支持|不可)",
    ),
}
PATTERNS = {
    name: (re.compile(rf"(?:(?:oops|sorry|抱歉)\W+)?(?:{heading})\W*"), re.compile(sentence))
    for name, (heading, sentence) in _PHRASES.items()
}
TITLE_PARTS = re.compile(r"\s*[|｜_]\s*| [-–—·»:]+ |(?<=[^\0-\x7f])[-—]+")
# A film may be called "Forbidden", but its page does not speak to the visitor.
TO_THE_VISITOR = re.compile(
    r"\b(?:please|sorry|try|your?|we|us|back|home(?:page)?|search|here|server|nginx|apache|error"
    r"|reference|ip|id|password|not found|denied|unavailable)\b"
    r"|[请請您你]|抱歉|稍[后後候]|返回|首[页頁]|访问|密[码碼]|不存在|预计|恢复"
)
EXPLAINS = re.compile(
    r"\b(?:means|indicates|how to|how do|what is|why do|for example)\b"
    r"|表示|是指|如何|什么是|怎么|为什么"
)
