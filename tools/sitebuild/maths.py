"""TeX to MathML at build time, so that maths needs no script and bad TeX fails a strict build."""

import html
import logging
import re

from math_core import LatexError, LatexToMathML

FORMULA = re.compile(r'(?<=class="arithmatex">)\\([(\[])(.*?)\\[)\]](?=</(?:span|div)>)', re.S)
log = logging.getLogger("mkdocs.maths")


def render(page_html: str, source: str) -> str:
    converter = LatexToMathML(fancy_error=False)

    def convert(match: re.Match[str]) -> str:
        tex = html.unescape(match[2])
        try:
            return converter.convert_with_local_state(tex, displaystyle=match[1] == "[")
        except LatexError as error:
            log.warning("%s: bad TeX in %r: %s", source, tex, error)
            return match[0]

    return FORMULA.sub(convert, page_html)
