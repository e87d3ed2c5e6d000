import os
import socket

from config.serving import CannotStart

BACKLOG = 4096


def listen(host: str, port: int, option: str = "--port") -> socket.socket:
    host = host.strip().strip("[]")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "No such host"
        raise CannotStart(f"Cannot listen on {host}, port {port}: {cause}. Try another address or {option}.") from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)  # noqa: S104 - only read, to name a reachable address
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
