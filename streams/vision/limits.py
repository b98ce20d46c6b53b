"""How much one image may cost, and the error for an image that cannot be used."""

from dataclasses import dataclass

from geotag_core.errors import BadSetting, GeotagError


class UnusableImage(GeotagError):
    """An image that is refused, missing or broken. Its photo goes on, with this as a warning."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    max_mib: float = 64.0
    max_megapixels: float = 100.0
    timeout_s: float = 10.0

    def __post_init__(self) -> None:
        for name, most in (("max_mib", 1024), ("max_megapixels", 170), ("timeout_s", 120)):
            if not 0 < (value := getattr(self, name)) <= most:
                raise BadSetting(f"images: {name} must be above 0 and at most {most}, not {value}")

    def check_bytes(self, size: int) -> None:
        if size > self.max_bytes:
            raise UnusableImage(f"the image is over the limit of {self.max_mib:g} MiB")

    @property
    def max_bytes(self) -> int:
        return int(self.max_mib * 2**20)
