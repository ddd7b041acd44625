"""The preview page in a notebook."""

from dataclasses import dataclass, field
from html import escape


@dataclass
class Preview:
    """A whole page as `html`, which a notebook shows `height` pixels high."""

    html: str = field(repr=False)
    height: int = 520

    def _repr_html_(self) -> str:
        # Without allow-same-origin the page cannot reach the notebook or its kernel.
        return (
            f'<iframe title="Preview" sandbox="allow-scripts" style="width: 100%; height: {int(self.height)}px; '
            f'border: 0" srcdoc="{escape(self.html)}"></iframe>'
        )
