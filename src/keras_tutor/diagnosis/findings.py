"""What `diagnose` returns, and how it prints."""

import html
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

Found = tuple[str, str] | None  # by a check: the evidence, and a fix


class NotApplicable(Exception):
    """A check cannot be made on this model and data. The message says why."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise NotApplicable(reason)


def as_html(markup: str) -> str:
    """Keep a notebook from reading dollar signs in column names as maths."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'


def wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, 76, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


@dataclass(frozen=True)
class Finding:
    """One fault: its `code`, the `evidence` measured, a `fix`, and the course's `page` on it."""

    code: str
    evidence: str
    fix: str
    page: str

    def __str__(self) -> str:
        return "\n".join([f"[{self.code}]", *(wrap(line, "  ") for line in self._lines())])

    def _repr_html_(self) -> str:
        return as_html(
            f"<p><strong>{self.code}</strong><br>{'<br>'.join(map(html.escape, self._lines()))}</p>"
        )

    def _lines(self) -> list[str]:
        return [self.evidence, f"Fix: {self.fix}", f"See: {self.page}"]


class Diagnosis(list[Finding]):
    """A list of findings, root cause first.

    Attributes
    ----------
    not_applied : dict
        For each check that could not be made, its code and the reason.
    """

    def __init__(self, findings: Iterable[Finding], not_applied: dict[str, str]) -> None:
        super().__init__(findings)
        self.not_applied = not_applied

    @property
    def codes(self) -> list[str]:
        """The code of each finding."""
        return [finding.code for finding in self]

    def __repr__(self) -> str:
        findings = "\n\n".join(map(str, self)) or "No problems found."
        return "\n".join([findings, "", *map(wrap, self._footnotes())]).strip()

    def _repr_html_(self) -> str:
        findings = "".join(finding._repr_html_() for finding in self) or "<p>No problems found.</p>"
        return findings + as_html(
            f"<small>{'<br>'.join(map(html.escape, self._footnotes()))}</small>"
        )

    def _footnotes(self) -> list[str]:
        codes_by_reason: dict[str, list[str]] = {}
        for code, reason in self.not_applied.items():
            codes_by_reason.setdefault(reason, []).append(code)
        return [
            f"Not checked ({why}): {', '.join(codes)}" for why, codes in codes_by_reason.items()
        ]
