"""Links that change state are known, and pages about the same words are not taken for them."""

from focuscrawl.core.urls.actions import action_of
from focuscrawl.core.urls.routes import routed

HASH = "9f86d081884c7d659a2feaa0c55ad015"
# A link on each line: its address, and after a space its anchor.
ACTIONS = f"""
/index.php?title=Special:UserLogout&returnto=Mars
/wiki/Special:UserLogout
/wiki/特殊:用户退出
/index.php?title=Mars&action=delete
/index.php?title=Mars&action=watch
/index.php?title=Mars&action=protect
/index.php?title=Mars&action=markpatrolled&rcid=7
/wp-login.php?action=logout
/wp-admin/post.php?post=7&action=trash
/wp-admin/plugins.php?plugin=x&_wpnonce=1a2b3c4d5e
/doku.php?id=mars&do=logout
/doku.php?id=mars&do=anything&sectok={HASH}
/ucp.php?mode=logout&sid={HASH}
/viewtopic.php?uid=2&t=7&watch=topic&hash=1a2b3c4d
/viewtopic.php?t=7&bookmark=1&hash=1a2b3c4d
/index.php?hash=1a2b3c4d&mark=forums Mark forums read
/member.php?mod=logging&action=logout&formhash=1a2b3c4d
/home.php?mod=spacecp&ac=favorite&type=thread&id=7
/forum.php?mod=misc&action=recommend&do=add&tid=7&hash=1a2b3c4d
/index.php?action=logout;a1b2c3=1f
/user/logout
/#/user/logout
/user/logout.html
/logout.action
/Account/LogOff
/users/sign_out
/blog/logout Log out
/node/7/delete
/flag/flag/bookmark/7?destination=node&token=Zx81kPq2
/group/app/-/issues/7/toggle_subscription Unsubscribe
/admin/delete/id/7.html
/delete.php?id=7
/del_post.asp?id=7
/account/delete
/index.php?option=com_users&task=user.logout
/index.php?option=com_x&{HASH}=1
/index.php?route=checkout/cart/add&product_id=7
/shop/?add-to-cart=7
/cart/add?id=7
/cart/?remove_item={HASH}
/addToCart.do?sku=7
/wishlist/add/7
/vote?id=7&how=up
/posts/7/vote
/posts/7/like 12
/vote/7 ▲
/watch/7 Watch
/questions/7/upvote
/newsletter/unsubscribe?u=7
/x.php?k=7 退出登录
/u/bye 安全退出
/x.php?k=7 [删除]
/x.php?k=7 加入购物车
/x.php?k=7 投票
/x.php?k=7 点赞(12)
/x.php?k=7 取消关注
/s/7/9 退订
/go?k=7 Sign out
/go?k=7 Add to basket
/t/7/w Watch this topic
/?q=node/7/delete
/index.php?s=/home/user/logout
/index.php?/admin/article/del/id/7
/index.php?page=logout Logout
/e/member/doaction.php?enews=exit
/quit.asp
/?wc-ajax=add_to_cart&product_id=7
/?action=yith-woocompare-add-to-cart&id=7
/cart/?cancel_order=true&order_id=7
/cart/clear
/news/deleteNews.action?id=7
/admin/news_del.asp?id=7
/DelArticle.aspx?id=7
/forum.php?mod=misc&action=postreview&do=against&tid=7&hash=1a2b3c4d
/index.php?action=sticky;topic=7.0;a1b2c3d={HASH}
/plugin.php?id=sign 每日签到
/newsletter/opt-out/7
/threads/green-tea.7/watch Watch
/groups/7/join Join group
/users/bob/follow Follow
/account/close Close my account
"""
PAGES = f"""
/wiki/Vote Vote
/wiki/Watch Watch
/wiki/Logout Logout
/wiki/Delete Delete
/wiki/删除 删除
/wiki/退出 退出
/wiki/Cryptographic_nonce nonce
/index.php?title=Delete Delete
/doku.php?id=logout Logout
/w/cpp/language/delete delete
/docs/15/sql-delete.html DELETE
/docs/auth/logout Log out
/3/library/remove.html remove
/help/unsubscribe Unsubscribe
/tag/vote vote
/blog/how-to-delete-your-account How to delete your account
/2024/05/delete/ Delete
/2024/05/vote/ Vote
/news/7/council-vote-delayed Council vote delayed
/news/17 Watch
/vote Vote
/vote/2024 The election of 2024
/watch Watch
/watch?v=dQw4w9WgXcQ Watch
/watch/7
/shop/watch/7 A diver's watch in steel
/watches?brand=7 Watches
/roll_call.cfm?session=1&vote=00017 17
/index.php?a=vote_list&id=7 Polls
/index.php?action=join Join us
/ban/2024/7.html A column
/search?q=delete delete
/list.asp?classid=7 关注
/bsfw/zx/index.html 注销
/view.php?id=7 关于删除过期信息的通知
/view.php?id=7 英国退出欧盟
/list?deleted=0&remove=0 All
/files/report.pdf?token={HASH} Report
/download?id=7&token={HASH} Report
/list?page=2&csrf={HASH} 2
/list?pageToken={HASH} Next
/s?mid=7&token=1234567890 A post
/doku.php?id=howto:delete delete
/?s=delete delete
/?tag=unsubscribe unsubscribe
/?from=logout Home
/zhuxiao/123.html 企业注销流程
/news/delete-your-cookies?id=7 Delete your cookies
/delivery.php?id=7 Delivery
/model.php?id=7 A model
/git?p=app&a=commit&hash={HASH}1a2b3c4d Mend the build
/about/join Join us
/2024/05/join Join us
/audits/7/report Report on tea
/about About
/ Home
"""


def signs(lines):
    pairs = (line.partition(" ") for line in lines.strip().splitlines())
    return {
        href + gap + it: action_of(routed(href, "http://a.test/"), it) for href, gap, it in pairs
    }


def test_links_that_change_state():
    assert [link for link, sign in signs(ACTIONS).items() if not sign] == []


def test_pages_about_the_same_words():
    assert {link: sign for link, sign in signs(PAGES).items() if sign} == {}
