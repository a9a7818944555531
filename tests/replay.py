"""A set-up that many tests share: it is done once, and its rows are copied in for the others."""

from copy import deepcopy
from datetime import timedelta

from django.apps import apps
from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.utils import timezone

from apps.core.models import User

# Migrations and triggers fill these.
NOT_COPIED = {"auth_permission", "django_content_type", "core_stamp"}
_kept = {}


def _rows():
    tables = {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    selects = (f"SELECT '{t}', json_agg(r)::text FROM {t} r" for t in sorted(tables - NOT_COPIED))
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join(selects))
        return {table: rows for table, rows in cursor.fetchall() if rows}


@transaction.atomic
def _put_back(rows):
    insert = "INSERT INTO {0} SELECT * FROM json_populate_recordset(NULL::{0}, %s)"
    with connection.cursor() as cursor:
        cursor.execute("; ".join(map(insert.format, rows)), list(rows.values()))
    idle = timedelta(seconds=settings.SESSION_COOKIE_AGE)
    Session.objects.update(expire_date=timezone.now() + idle)


def replayed(name, build):
    """What `build()` gives and stores. Only an empty portal's is kept, or filled from a copy."""
    if User.objects.exists():
        return build()
    key = name, connection.settings_dict["NAME"], settings.SECRET_KEY
    if key in _kept:
        _put_back(_kept[key][1])
    else:
        _kept[key] = build(), _rows()
    return deepcopy(_kept[key][0])
