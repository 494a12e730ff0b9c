"""Django's own admin site, with sessions that all end at every 15th request for one of its pages.

Run with a database file and a port.
"""

import sys
from itertools import count
from wsgiref.simple_server import make_server

import django
from django.conf import settings

PASSWORD = "correct horse battery"
_requests = count(1)


def end_sessions(get_response):
    from django.contrib.sessions.models import Session

    def middleware(request):
        if request.path.startswith("/admin/") and next(_requests) % 15 == 0:
            Session.objects.all().delete()
        return get_response(request)

    return middleware


def configure(database):
    apps = ("admin", "auth", "contenttypes", "sessions", "messages")
    processors = [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
    ]
    templates = {"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}
    settings.configure(
        SECRET_KEY="test",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        USE_I18N=False,
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": database}},
        INSTALLED_APPS=[f"django.contrib.{name}" for name in apps],
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        TEMPLATES=[templates | {"OPTIONS": {"context_processors": processors}}],
        MIDDLEWARE=[
            f"{__name__}.end_sessions",
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
        ],
    )
    django.setup()


if __name__ == "__main__":
    configure(sys.argv[1])
    from django.contrib import admin
    from django.contrib.auth.models import Group, User
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.urls import path

    urlpatterns = [path("admin/", admin.site.urls)]
    call_command("migrate", verbosity=0)
    User.objects.create_superuser("ann", password=PASSWORD)
    for name in ("keepers", "pilots", "wreckers"):
        Group.objects.create(name=name)
        User.objects.create_user(f"first-of-{name}")
    server = make_server("127.0.0.1", int(sys.argv[2]), get_wsgi_application())
    print("ready", flush=True)
    server.serve_forever()
