"""What every page is built from."""

from connectors.console.pages.base import ActionView, FormPage, PageView
from connectors.console.pages.fields import CheckboxList, RadioCards, SecretField, SwitchField
from connectors.console.pages.pagination import newest_first, paginate

__all__ = [
    "ActionView",
    "CheckboxList",
    "FormPage",
    "PageView",
    "RadioCards",
    "SecretField",
    "SwitchField",
    "newest_first",
    "paginate",
]
