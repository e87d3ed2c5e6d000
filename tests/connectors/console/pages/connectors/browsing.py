"""Reads pages and sends their forms as a browser would."""

from html.parser import HTMLParser

CRM = "/connectors/acme-crm"


class Page(HTMLParser):
    def __init__(self, reply):
        super().__init__()
        self.reply, self.ids, self.tags, self.forms, self.text = reply, set(), [], [], ""
        self._select = self._textarea = None
        self.feed(reply.text)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        has = dict(attributes)
        self.tags.append((tag, has))
        self.ids.add(has.get("id"))
        if tag == "form":
            self.forms.append({"action": has.get("action") or "", "method": has.get("method"), "fields": {}})
        elif tag == "option" and self._select and ("selected" in has or not self._select):
            self._select[:] = [has["value"]]
        elif tag in ("input", "select", "textarea") and "name" in has and self.forms:
            values = self.forms[-1]["fields"].setdefault(has["name"], [])
            if tag != "input":
                values.append("")
                self._select, self._textarea = (values, None) if tag == "select" else (None, values)
            elif "disabled" not in has and (has.get("type") not in ("checkbox", "radio") or "checked" in has):
                values.append(has.get("value", "on" if "checked" in has else ""))

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._select = self._textarea = None

    def handle_data(self, data):
        self.text += data
        if self._textarea:
            self._textarea[0] += data

    def form(self, holding):
        return next(form for form in self.forms if form["method"] == "post" and holding in form["fields"])

    def send(self, client, holding, **changes):
        """Posts the first form that holds the named field, and follows the redirect."""
        form = self.form(holding)
        address = self.reply.url.join(form["action"])
        headers = {"Referer": str(self.reply.url)}
        return Page(client.post(address, data=form["fields"] | changes, headers=headers, follow_redirects=True))

    @property
    def path(self):
        return self.reply.url.path

    @property
    def status(self):
        return self.reply.status_code


def visit(client, path):
    return Page(client.get(path, follow_redirects=True))


def press(client, path, **fields):
    return Page(client.post(path, data=fields, headers={"Referer": f"{client.base_url}{CRM}"}, follow_redirects=True))
