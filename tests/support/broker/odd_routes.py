"""Routes for the mock service that answer as few real services would."""

import ssl

from exchange import Exchange, route


@route(r"/raw")
def raw(exchange: Exchange) -> None:
    """Sends ?text= as it is and closes: in TLS's orderly way only with ?orderly=1."""
    exchange.handler.wfile.write(exchange.query["text"].encode())
    exchange.handler.close_connection = True
    if "orderly" in exchange.query and isinstance(exchange.handler.connection, ssl.SSLSocket):
        exchange.handler.connection.unwrap()


@route(r"/stale")
def stale(exchange: Exchange) -> None:
    """Answers once on a connection. The next time it closes, as if its keep-alive had run out."""
    if hasattr(exchange.handler, "used"):
        exchange.handler.close_connection = True
    else:
        setattr(exchange.handler, "used", True)
        exchange.reply("fresh\n")
