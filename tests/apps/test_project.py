import io

from django.core.management import call_command
from django.urls import reverse


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", check=True, dry_run=True, stdout=(printed := io.StringIO()))
    assert "No changes" in printed.getvalue()


def test_the_openapi_schema_is_valid_and_describes_rows(db, client):
    call_command("spectacular", validate=True, fail_on_warn=True, stdout=io.StringIO())
    schema = client.get(reverse("api-schema"), headers={"Accept": "application/json"}).json()
    assert {"get", "post", "patch"} == set(schema["paths"]["/api/v1/studies/{study}/visits/"])
    assert client.get(reverse("api-schema")).text.startswith("openapi: 3.1")
    assert schema["components"]["schemas"]["VisitRow"]["required"] == ["participant", "visit"]
