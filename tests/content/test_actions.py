"""Which links act on a site, and which only lead to pages about acting."""

import pytest

from tests.content.reading import Read
from trawline.crawl.urls import resolve
from trawline.page.action_urls import action_in_url

SITE = "https://site.example/"

SURE_URLS = """
    /logout /logout/ /accounts/logout/?next=/ /users/sign_out /auth/log-out /Account/LogOff
    /logout.php /abmelden /deconnexion /secure/Logout!default.jspa /api/v1/logout /cerrar-sesion
    /wp-login.php?action=logout&_wpnonce=9f1c /wp-admin/post.php?post=7&action=trash&_wpnonce=9f1c
    /wp-admin/plugins.php?action=activate&plugin=a&_wpnonce=9f1c /wp-admin/a.php?_wpnonce=9f1c
    /admin/auth/user/3/delete/ /notes/1/delete /notes/delete/1 /delete.php?id=3 /deletePost?postId=3
    /notes/3f2a9c1e-77aa-4b1e-9c1d-0e5f6a7b8c9d/destroy /notes/1?_method=DELETE /notes?delete=4
    /index.php?title=Special:UserLogout&returnto=Main /wiki/Special:UserLogout /?q=user/logout
    /index.php?title=Tides&action=delete /index.php?title=Tides&action=rollback&from=a&token=9f%2B
    /ucp.php?mode=logout&sid=9f1c /posting.php?mode=delete&f=2&p=9 /index.php?hash=9f1c&mark=forums
    /viewtopic.php?t=3&watch=topic&hash=9f1c /secure/DeleteIssue!default.jspa?id=10001
    /secure/WorkflowUIDispatcher.jspa?id=10001&action=5&atl_token=AB-12 /index.php?task=user.logout
    /shop/?add-to-cart=12 /cart/add?id=12 /cart/?remove_item=9f1c&_wpnonce=9f1c /cart/change?line=1
    /checkout/cart/add/uenc/aHR0/product/4/ /index.php?route=checkout/cart/add&product_id=4
    /cart?add=1&id_product=4 /cart.php?action=add&product_id=4 /wishlist/add/4 /add_to_cart/4
    /unsubscribe?u=9f1c&id=77 /newsletter/unsubscribe/a1b2c3d4e5f6a7b8 /confirm?token=9f1c
    /-/sent_notifications/9f1c77aa4b1e9c1d/unsubscribe /login/logout.php?sesskey=9f1c /?logout
    /vote?id=7&how=up&token=9f1c /eintrag/4/loeschen /user/delete.html?id=3 /verify?code=9f1c77
"""
DOUBTFUL_URLS = """
    /account/delete /delete-account /unsubscribe /posts/1/like /issues/4/close /notes/my-note/delete
    /index.php?title=Tides&action=watch /list?csrf_token=9f1c /docs/12/delete
    /notifications/7/mark_read /blog/my-post/delete/ /articles/tides/delete /help/logout?next=/
    https://docs.site.example/logout https://support.site.example/access/logout /?page=logout
    https://blog.site.example/posts/tides/delete /index.php?page=delete&id=3
    /456/Trash /service/kfz/abmelden /madrid/salir /news/12/fire_suppression
"""
PAGE_URLS = """
    / /docs/how-to-delete-your-account /how-to-log-out-of-everything /sql-delete.html
    /api/logout.html
    /docs/api/logout /docs/Web/HTTP/Methods/DELETE /wiki/Logout /wiki/Delete_key /commands/del/
    /tags/logout /questions/123/delete-a-git-branch /search?q=delete /index.php?title=Delete
    /index.php?title=Tides&action=history /watch?v=9f1c /archive/2020/ /2020/archive /cart /login
    /shop?remove_filter=red /blog/remove-background/ /costa-del-sol /deleted-scenes /catalog/outdoor
    /products/star-lamp /compare /notes/1 /notes/1/edit /help/unsubscribe /news?annonce=4 /block/7
    /reference/delete?lang=en /playa-del /viewtopic.php?f=2&t=3 /project/-/issues?state=closed
    /shop?show=trash /org/repo/blob/main/logout.php /products/shopping-bag /products/clear-bag
    /archive?code=US /docs/api/delete?code=python /towns/12/Del_Rio /blog/tags/delete
    https://docs.site.example/cli/delete https://docs.site.example/reference/logout
"""


def judged(html):
    reading = Read(html, url=f"{SITE}home").reading
    found = dict.fromkeys(reading.links, "page")
    return (
        found
        | dict.fromkeys(reading.actions, "sure")
        | dict.fromkeys(reading.doubtful_actions, "doubtful")
    )


@pytest.mark.parametrize(
    ("urls", "expected"), [(SURE_URLS, "sure"), (DOUBTFUL_URLS, "doubtful"), (PAGE_URLS, "page")]
)
def test_a_url_is_judged_alike_with_and_without_its_link(urls, expected):
    def verdicts(target):
        url = resolve(SITE, target)
        alone = "sure" if action_in_url(url, False) else "doubtful" * bool(action_in_url(url, True))
        return {alone or "page", judged(f'<a href="{url}">here</a>')[url]}

    assert [target for target in urls.split() if verdicts(target) != {expected}] == []


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<a href=/n/1/x onclick=\"return confirm('Sure?')\">x</a>", "sure"),
        ("<a href=/notes/1 data-method=delete data-confirm=Sure?>Destroy</a>", "sure"),
        ("<a href=/notes/1 data-turbo-method=DELETE><svg></svg></a>", "sure"),
        ("<a href=/p/-/toggle data-method=post>Star</a>", "sure"),
        ("<a href=/notes/1 hx-delete=/notes/1>x</a>", "sure"),
        ('<a href=/bye onclick="document.forms[0].submit()">Bye</a>', "sure"),
        ("<a href=/user/delete/id/3.html data-confirm=Sure?>x</a>", "sure"),
        ("<a href=/item.php?n=5&x=1>Löschen</a>", "sure"),
        ('<a href="/i?n=5"><img src=bin.png alt="Удалить"></a>', "sure"),
        ("<a href=/buy?sku=4>Add to cart</a>", "sure"),
        ("<a href=/n/1/drop.html data-confirm=Sure?>x</a>", "doubtful"),
        ("<a href=/bye>Sign out</a>", "doubtful"),
        ("<a href=/session/end>Log out (ann)</a>", "doubtful"),
        ("<a href=/account/logout.html>Log out</a>", "doubtful"),
        ("<a href=/account/logout.html>Logout</a>", "doubtful"),
        ("<a href=/docs/logout>Log out</a>", "doubtful"),
        ("<a href=/x><i class=icon></i> ログアウト</a>", "doubtful"),
        ('<a href=/x aria-label="Se déconnecter"><svg></svg></a>', "doubtful"),
        ("<a href=/n/1/x>Delete this note</a>", "doubtful"),
        ("<a href=/viewtopic.php?t=5>Delete account</a>", "doubtful"),
        ("<a href=/notes/1/trash>Trash</a>", "sure"),
        ("<a href=/notes/1>Show</a><a href=/notes/1 data-method=delete>Destroy</a>", "page"),
        ("<a href=/notes/1 data-method=get>Show</a>", "page"),
        ("<a href=/notes/1 data-turbo-method=delete>x</a><a href=/notes/1#top>Tides</a>", "page"),
        ('<a href=/a onclick="track(this)" hx-get=/a>Next</a>', "page"),
        ("<a href=/p/lamp>Lamp</a><a href=/p/lamp>Add to cart</a>", "page"),
        ("<a href=/issues/12>Remove dead code</a>", "page"),
        ("<a href=/issues/13>Logout fails on Safari</a>", "page"),
        ("<a href=/docs/how-to-delete-your-account>Delete your account</a>", "page"),
        ("<a href=/how-to-delete-your-account>Delete your account</a>", "page"),
        ("<a href=/sql-delete.html>DELETE</a>", "page"),
        ("<a href=/util/Map.html#remove(K)>remove</a>", "page"),
        ("<a href=/api/logout.html>logout</a>", "page"),
        ("<a href=/api/logout.html>Log out</a>", "page"),
        ("<a href=/docs/auth/sign-out>Sign out</a>", "page"),
        ("<a href=/wiki/Delete>Delete</a>", "page"),
        ("<a href=/search?q=delete>delete</a>", "page"),
        ('<a href=/home>Home</a><a href="#" onclick="confirm(1)">Delete</a>', "page"),
    ],
)
def test_a_link_is_judged_by_its_attributes_and_words(html, expected):
    assert list(judged(html).values()) == [expected]


def test_a_session_parameter_in_a_host_leaves_the_link_a_host():
    [link] = Read('<a href="http://;jsessionid=3/a;jsessionid=4#/b">Go</a>').reading.links
    assert link == "http://;jsessionid=3/a#/b"
