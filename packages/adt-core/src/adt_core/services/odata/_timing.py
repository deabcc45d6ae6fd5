"""Where the time of a request went, by the figures of SAP Gateway."""

from typing import Literal

from attrs import frozen

Bound = Literal["db", "app", "framework", "auth", "unknown"]


@frozen(kw_only=True)
class ServiceTiming:
    """The second of two equal requests, as the first fills SAP's caches. Times are in ms."""

    url: str
    status: int
    wall_clock: int
    """With the network, and any wait for a free connection."""
    statistics: dict[str, int]
    """SAP's figures, such as `gwtotal`, `gwfw`, `gwapp` and `gwappdb`. Any can be missing."""
    first_wall_clock: int
    first_statistics: dict[str, int]
    size: int | None
    """The bytes of the answer. None where its rows may not be read."""
    sources: tuple[str, ...]
    """The CDS entities and draft tables behind the request, as far as they are known."""

    @property
    def total(self) -> int | None:
        """The time within SAP Gateway."""
        return self.statistics.get("gwtotal", self.statistics.get("total"))

    @property
    def bound(self) -> Bound:
        """The largest share. Without `gwappdb`, the database's time counts as `app`."""
        figure = self.statistics.get
        shares: dict[Bound, int] = {
            "db": figure("gwappdb", 0),
            "app": figure("gwapp", 0) - figure("gwappdb", 0),
            "framework": max(figure("gwfw", 0), figure("gwhub", 0)),
            "auth": figure("icfauth", 0),
        }
        largest = max(shares, key=shares.__getitem__)
        unexplained = (self.total or 0) - sum(shares.values())
        return largest if self.total and shares[largest] > max(unexplained, 0) else "unknown"
