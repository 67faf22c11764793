"""Write what the examples print into the README and the guides, and the README's picture and its
figures from the manual's tables. This is `make readme`."""

import io
import re
from contextlib import redirect_stdout
from pathlib import Path

DOCS = Path(__file__).parent
README = DOCS.parent / "README.md"
EXAMPLE = re.compile(r"```python\n(?P<code>[^`]*)```\s*```text\n(?P<output>[^`]*)```")
FIGURES = re.compile(r"(?<=<!-- figures -->\n).*?(?=<!-- end -->)", re.DOTALL)
# What is counted, its table and row, and the peer's column and name.
HEADLINES = [
    ("False positives: small real tables", "known_truths", "Real, 0", "`lm`"),
    ("False positives: noise that grows with the term", "known_truths", "Uneven, 0", "`lm`"),
    (
        "False positives: a Cox model that misses a square",
        "study_level",
        "Cox, x1 follows a square",
        "Classical",
    ),
    ("Power: a product of two predictors", "power", "association/product", "mgcv"),
    ("Power: a line in unequal noise", "power", "association/line_unequal", "mgcv"),
    ("Power: a curve against a line, in equal noise", "power", "nonlinearity/wave", "mgcv"),
    ("Power: a line in a small table where `lm` is right", "known_truths", "Normal, 3", "`lm`"),
]
PEERS = {"Classical": "`coxph`"}


def pages():
    every = [README, *sorted(DOCS.glob("*.md"))]
    return [page for page in every if EXAMPLE.search(page.read_text(encoding="utf-8"))]


def printed(code, names):
    with redirect_stdout(io.StringIO()) as output:
        exec(code, names)
    if "not mgcv" in output.getvalue():
        raise SystemExit("The manual shows mgcv's results, so this needs R: see docs/install.md.")
    return output.getvalue()


def figures():
    lines = ["| Rate of rejection at 0.05 | nnhyptest | Peer |", "|---|---|---|"]
    for what, table, row, peer in HEADLINES:
        text = (DOCS / "tables" / f"{table}.md").read_text(encoding="utf-8")
        header, *rows = (line[2:-2].split(" | ") for line in text.splitlines())
        cells = dict(zip(header, next(own for own in rows if own[0] == row), strict=True))
        lines.append(f"| {what} | {cells['Default']} | {PEERS.get(peer, peer)}: {cells[peer]} |")
    return "\n".join(lines) + "\n"


def main():
    for page in pages():
        names = {}

        def filled(example, names=names):
            return (
                f"```python\n{example['code']}```\n\n```text\n{printed(example['code'], names)}```"
            )

        text = EXAMPLE.sub(filled, page.read_text(encoding="utf-8"))
        page.write_text(FIGURES.sub(figures(), text), encoding="utf-8")
        if page == README:
            names["fit"].plot().savefig(DOCS / "ozone.png", dpi=80)


if __name__ == "__main__":
    main()
