import os

from django.core.exceptions import ImproperlyConfigured
from django.core.wsgi import get_wsgi_application

if not os.environ.get("SECRET_KEY"):
    # Each process would make up its own, and sign the others' users out.
    raise ImproperlyConfigured("Set SECRET_KEY, or start with `biomarker-portal serve`.")

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "biomarker_portal.settings")
application = get_wsgi_application()
