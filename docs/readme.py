"""Run the README's example, and write what it prints into the README. This is `make readme`."""

import io
import re
from contextlib import redirect_stdout
from pathlib import Path

README = Path(__file__).parents[1] / "README.md"
EXAMPLE = re.compile(r"```python\n(?P<code>.*?)```\s*```text\n(?P<output>.*?)```", re.DOTALL)


def main():
    text = README.read_text(encoding="utf-8")
    example = EXAMPLE.search(text)
    with redirect_stdout(io.StringIO()) as printed:
        exec(example["code"], {})
    if "not mgcv" in printed.getvalue():
        raise SystemExit("The README shows mgcv's results, so this needs R: see docs/install.md.")
    start, end = example.span("output")
    README.write_text(text[:start] + printed.getvalue() + text[end:], encoding="utf-8")


if __name__ == "__main__":
    main()
