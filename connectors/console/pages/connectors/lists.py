"""The lists of connectors and of connections."""

from typing import Any

from django.db.models import Q

from connectors.console.pages.base import ActionView, PageView
from connectors.console.pages.pagination import paginate
from connectors.registry.access import may_add_connectors, standing, visible_connections, visible_connectors
from connectors.registry.actions.connections import delete_connection
from connectors.registry.models import Connection, State
from connectors.registry.overview import overviews
from people import page_urls


class ConnectorList(PageView):
    template_name = "console/connectors/list.html"
    fragments = ("results",)

    def get_context(self) -> dict[str, Any]:
        connectors, state = visible_connectors().order_by("name", "pk"), self.request.GET.get("state", "")
        if self.query:
            connectors = connectors.filter(Q(name__icontains=self.query) | Q(slug__icontains=self.query))
        if state in State.values:
            connectors = connectors.filter(state=state)
        page = paginate(self.request, connectors)
        managed = overviews(connector for connector in page if standing(self.by, connector).manages)
        return {
            "page": page,
            "rows": [(each, page_urls.connector(each.slug), managed.get(each.pk)) for each in page],
            "states": State.choices,
            "filtered": bool(self.query or state),
            "may_add": may_add_connectors(self.by),
        }


class ConnectionList(PageView):
    template_name = "console/connectors/connections.html"
    fragments = ("results",)

    def get_context(self) -> dict[str, Any]:
        connections = visible_connections(self.by).filter(address__icontains=self.query)
        return {"page": paginate(self.request, connections.order_by("address", "pk"))}


class RemoveConnection(ActionView):
    def act(self) -> None:
        delete_connection(Connection.objects.fetch(pk=self.kwargs["id"]), by=self.by)
        self.say("Removed the connection.")
