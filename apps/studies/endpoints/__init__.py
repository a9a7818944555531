"""A study's reads and writes are declared once, and served both as pages and by the API.

Every callable in a declaration takes the URL's object (or the study) and the acting member.
"""

from apps.studies.endpoints.declarations import Action, Button, Detail, Download, Listing, Withheld

__all__ = ["Action", "Button", "Detail", "Download", "Listing", "Withheld"]
