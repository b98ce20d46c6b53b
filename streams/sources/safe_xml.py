"""XML parsing that opens no file or address and expands no entity."""

from typing import Any

from lxml import etree

SAFELY: dict[str, Any] = {"resolve_entities": False, "load_dtd": False, "no_network": True}


def refuse_doctype(element: Any) -> None:
    """Raises ValueError for a DOCTYPE, whose entities would be left out of the text."""
    if element.getroottree().docinfo.doctype:
        raise ValueError("XML with a DOCTYPE is not read")


def parse_xml(data: bytes) -> Any:
    """The root element. Raises ValueError."""
    try:
        root = etree.fromstring(data, etree.XMLParser(**SAFELY))
    except etree.XMLSyntaxError as error:
        raise ValueError(f"not well-formed XML: {error.msg}") from None
    refuse_doctype(root)
    return root
