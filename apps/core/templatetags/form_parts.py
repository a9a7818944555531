from django import forms, template

register = template.Library()


@register.filter
def usual_and_more(form: forms.Form) -> tuple[list[forms.BoundField], list[forms.BoundField], bool]:
    """The usual fields; those that few need; and whether one of those is at fault."""
    advanced = getattr(form, "advanced_names", ())
    more = [field for field in form.visible_fields() if field.name in advanced]
    usual = [field for field in form.visible_fields() if field.name not in advanced]
    return usual, more, any(field.errors for field in more)
