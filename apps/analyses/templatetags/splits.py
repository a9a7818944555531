from django import template

from apps.randomization.key.splits import sees_splits

register = template.Library()
register.filter(sees_splits)
