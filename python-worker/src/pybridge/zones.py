"""Time zones by the names that Flink and Arrow give them."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone, tzinfo

from pybridge.errors import install_advice


def zone_named(name: str) -> tzinfo:
    """A region such as Europe/Berlin, UTC, or an offset such as +08:00."""
    if name in ("UTC", "Z"):
        return timezone.utc
    if name[0] in "+-":
        return timezone(datetime.strptime(name, "%z").utcoffset() or timedelta())
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name)
    except zoneinfo.ZoneInfoNotFoundError:
        raise LookupError(f"Python knows no time zone {name}. {install_advice('tzdata')}") from None
