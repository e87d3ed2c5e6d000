from django.db import connection

from tests.cluster.stage import Cluster
from tests.support.processes import PATIENCE


def _then_close(function, *arguments):
    try:
        return function(*arguments)
    finally:
        connection.close()


class Installation(Cluster):
    def inside(self, function, *arguments):
        """Calls a function of `backstage` in the one spare process, which costs less than a command."""
        return self._helper.submit(_then_close, function, *arguments).result(PATIENCE)
