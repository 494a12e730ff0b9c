"""The words, in several languages, with which URLs and links name an action."""

import re

from trawline.page.tags import vocabulary

# Verbs in URLs. A verb of two words is listed as one: `log-out` as `logout`.
SIGN_OUT = vocabulary(
    """logout logoff signout signoff endsession abmelden ausloggen deconnexion deconnecter
    cerrarsesion desconectar salir sair disconnetti uitloggen afmelden wyloguj loggaut odhlasit
    cikis vyhod"""
)
DESTROY = vocabulary(
    """delete del remove destroy erase purge trash untrash unsubscribe optout deactivate revoke
    loeschen loschen entfernen supprimer suppression desinscription eliminar borrar excluir apagar
    elimina cancella verwijder verwijderen usun smazat udalit"""
)
# These are also nouns, or the names of ordinary pages, so they count only with another sign.
CHANGE = vocabulary(
    """accept activate approve archive ban block bookmark cancel clear close complete confirm
    decline disable disconnect dismiss downvote duplicate empty enable favorite favourite flag flush
    follow hide install join kill leave like lock mark markread merge move pin publish reboot reject
    reopen reset resolve restart restore retry revert rollback shutdown spam star stop subscribe
    toggle unapprove unarchive unban unblock unfollow uninstall unlike unlock unpublish unstar
    unwatch upvote verify vote watch"""
)
CARTS = vocabulary("cart basket bag wishlist compare warenkorb panier carrito carrello winkelwagen")
CART_VERBS = vocabulary("add addto change update clear empty buy ajouter agregar")
# Of `SIGN_OUT` and `DESTROY`, those that also name pages: `/456/Trash`, `/madrid/salir`.
EVERYDAY = vocabulary("trash purge suppression salir sair abmelden afmelden")
# At any depth under these, a verb is a subject: `/docs/commands/delete`.
MANUALS = vocabulary(
    """doc docs documentation manual man reference ref guide guides help howto how-to faq kb
    tutorial tutorials learn commands functions methods glossary dictionary developer developers
    apidocs javadoc blob tree"""
)
# The others hold records, which have commands: `/tags/delete` is a page, `/tags/red/delete` not.
ABOUT = MANUALS | vocabulary("wiki library blog articles tag tags tagged category search support")

_SIGN_OUT_TEXT = r"""
    (log|sign)[ -]?(me\ )?(out|off)|end\ session|abmelden|ausloggen|(se\ |me\ )?d[ée]connecter
    |d[ée]connexion|cerrar\ (la\ )?sesi[óo]n|salir|desconectar(se)?|sair
    |(terminar|encerrar)\ sess[ãa]o
    |esci|disconnetti(ti)?|uitloggen|afmelden|logga\ ut|logg\ ut|log\ ud|kirjaudu\ ulos
    |wyloguj(\ się)?|odhlásit(\ se)?|kijelentkezés|çıkış(\ yap)?|oturumu\ kapat|выйти|выход|вийти
    |αποσύνδεση|keluar|đăng\ xuất|ログアウト|サインアウト|退出(登录)?|登出|注销
    |로그아웃|تسجيل\ الخروج"""
_DESTROY_TEXT = r"""
    delete|remove|destroy|erase|trash|move\ to\ (the\ )?(trash|bin)|unsubscribe|deactivate|revoke
    |löschen|entfernen|abbestellen|supprimer|effacer|se\ désabonner|se\ désinscrire|eliminar|borrar
    |darse\ de\ baja|excluir|apagar|remover|elimina|cancella|rimuovi|verwijder(en)?|ta\ bort|radera
    |slett?|poista|usuń|smazat|odstranit|törlés|sil|удалить|отписаться|видалити|hapus|xóa|削除(する)?
    |删除|刪除|삭제|حذف"""
# With any other object, the words are more often a title: "Remove dead code".
_OBJECT = r"""
    ((this|my|your|the|all|mein|mon|ce|le|la|el|mi)\ )?(this|all|it|me|now|permanently|account|item
    |post|comment|message|entry|note|record|user|file|page|konto|beitrag|kommentar|eintrag|compte
    |cuenta|conta|from\ (cart|basket|list))"""
_CART_TEXT = r"""
    add\ to\ (my\ )?(cart|basket|bag|wish\ ?list)|in\ den\ warenkorb|ajouter\ au\ panier
    |(añadir|agregar)\ al\ carrito|aggiungi\ al\ carrello|adicionar\ ao\ carrinho|in\ winkelwagen
    |(dodaj\ )?do\ koszyka|(добавить\ )?в\ корзину|カートに(入れる|追加)|加入购物车"""


def _whole_text(source: str) -> re.Pattern[str]:
    return re.compile(rf"\W*({source})\W*", re.VERBOSE | re.IGNORECASE)


# A user's name may follow: "Log out (ann)".
SIGN_OUT_TEXT = _whole_text(
    rf"({_SIGN_OUT_TEXT})(\ ?[(\[].*)?|(log|sign)\ (out|off)(\ (of\ .*|\S+))|.*\W\ (log|sign)\ ?out"
)
CART_TEXT = _whole_text(_CART_TEXT)
CHANGE_TEXT = _whole_text(rf"({_OBJECT}\ )?({_DESTROY_TEXT})(\ {_OBJECT})?|{_CART_TEXT}")
