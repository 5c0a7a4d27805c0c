"""A short message to chat or a webhook, through Apprise. No address is ever shown."""

import logging
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from steadygate.core.report import Report
from steadygate.page.escape import for_chat
from steadygate.publish.platforms import find_job_address
from steadygate.render.summary import summarise
from steadygate.system.errors import GateError, shorten
from steadygate.system.extras import import_extra
from steadygate.system.secrets import ALERT

MOST_LINE, MOST_LINES = 400, 6


def alert(report: Report, addresses: Sequence[str]) -> None:
    apprise, page = import_extra("apprise", ALERT), summarise(report)
    found = [f"{finding.label}: {finding.text}" for finding in page.findings] or page.sections[
        0
    ].lines
    lines = [for_chat(shorten(line, MOST_LINE)) for line in (page.context, *found[:MOST_LINES])]
    body = "\n\n".join(filter(None, [*lines, find_job_address()]))
    kind = "warning" if report.verdict == "warn" else "failure"
    # Apprise and its HTTP library log addresses, and an address is a secret.
    before = logging.root.manager.disable
    logging.disable()
    try:
        failed = [
            str(place)
            for place, address in enumerate(addresses, 1)
            if not _send(apprise, address, title=page.title, body=body, notify_type=kind)
        ]
    finally:
        logging.disable(before)
    if failed:
        raise GateError(
            f"Address {', '.join(failed)} of {len(addresses)} in {ALERT} was not understood, or "
            "did not accept it. Try it with the `apprise` command."
        )


def _send(apprise: Any, address: str, **message: str) -> bool:
    try:
        sender = apprise.Apprise()
        known = sender.add(address) or sender.add(_translate(address))
        return bool(known and sender.notify(**message))
    except Exception:  # Its text could hold the address.
        return False


def _translate(address: str) -> str:
    """Return Apprise's own form of a web address that it does not recognise."""
    parts = urlsplit(address)
    if parts.hostname == "oapi.dingtalk.com":
        return f"dingtalk://{dict(parse_qsl(parts.query))['access_token']}"
    # Apprise passes on only those parameters whose names start with a minus.
    query = "&".join(f"-{pair}" for pair in parts.query.split("&") if pair)
    return parts._replace(scheme=parts.scheme.replace("http", "json"), query=query).geturl()
