"""Pages that each show one thing about search."""

from tests.site import Reply, page

ESSAY = "Tides rise twice daily because moon and sun pull upon oceans while earth keeps turning."


def foreign(language, text):
    return f"<!doctype html><html lang={language}><title>{language}</title><p>{text}</p>"


def canonical(target):
    return f'<link rel=canonical href="{target}">'


ROUTES = {
    "/glenn": page("Glenn Martin flew.<p>Pilot: John Martin<p>Martin landed", title="Flight"),
    "/lower": page("a glenn of art, and modern Art too", title="Gallery"),
    "/fox": page("the quick brown fox", title="Fox"),
    "/bear": page("brown bears are quick", title="Bear"),
    "/code": page("Call os.path.join in C++ or see http://x/a-b for snake_case, it's :: fine"),
    "/c": page('Plain C has "quotes" &amp; costs 100% of $5 (maybe)', title="C# notes"),
    "/in-title": page("some other words here", title="Heron"),
    "/in-heading": page("some other words here<h2>Heron</h2>", title="Birds"),
    "/in-text": page("some other words here heron", title="Lake"),
    "/fr": foreign("fr", "Un CAFÉ à côté de l’école, cafe\u0301ine"),
    "/ru": foreign("ru", "Привет, мир! Кот спит. Котлета стынет."),
    "/el": foreign("el", "ΟΔΟΣ προς τη θάλασσα"),
    "/ar": foreign("ar", "مرحبا بالعالم الجميل"),
    "/zh": foreign("zh-CN", "安装Debian软件包。管理系统"),
    "/ja": foreign("ja", "東京都でパッケージを管理する"),
    "/ko": foreign("ko", "데비안은 패키지를 관리합니다"),
    "/hi": foreign("hi", "नमस्ते दुनिया"),
    "/emoji": page("😀 𝒳 rocket 🚀 &lt;b&gt;rocket&lt;/b&gt;", title="😀 Rocket &lt;i&gt;"),
    "/notes.txt": Reply("Notes\nquick plain notes\n\nend", type="text/plain"),
    "/long": page(" ".join(f"w{n} needle" if n % 28 == 0 else f"w{n}" for n in range(400))),
    "/blob": page("A" * 3000 + "haystack" + "B" * 3000, title="Blob"),
    "/counts": page("Bee bee BEE ant ant zebra, ant! Émile's", title="Uncounted"),
    "/twin": page("identical walrus", title="Twin"),
    "/twin-longer": page("identical walrus", title="Twin"),
    "/essay/original": page(ESSAY, title="Essay"),
    "/e": page(f"{ESSAY} Print", title="Essay", head=canonical("/essay/original")),
    "/unlike": page("volcanoes erupt", title="Lava", head=canonical("/essay/original")),
}
