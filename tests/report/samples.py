"""Text that would be markup if it were not kept as text, and ways to read a page."""

import html
import json
import re

MARKUP = "</script><img src=x onerror=alert(1)><!--<script> & {{7*7}}"
RISKY_ARM = "<b>a</b>\"'\\</script>"
STORY = '<i>s.t[0]</i>"\\'


def text_of(page, section):
    """What a reader sees of one section."""
    markup = re.search(rf'(?s)<section id="{section}">(.*?)</section>', page)[1]
    visible = re.sub(r"(?s)<script.*?</script>|<[^>]*>", " ", markup)
    return " ".join(html.unescape(visible).split())


def talks_of(page):
    return json.loads(re.search(r'id="talks">(.*?)</script>', page)[1])["talks"]


def rows_of(chart):
    """The data of a chart's top level, as Python users get it."""
    return chart.datasets[chart.data.name]
