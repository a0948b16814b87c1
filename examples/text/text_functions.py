"""A vectorized tokenizer, and a chunker that prepares something costly once."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from typing import Optional

import pyarrow as pa
import pyarrow.compute as pc

from pybridge import FunctionContext, TableFunction, udtf


@udtf(input_types=["STRING"], result_types="ROW<token STRING>", func_type="arrow")
def tokens(texts: pa.Array) -> pa.Array:
    """The lower-case words of a whole batch of texts, with no Python object per row."""
    spaced = pc.replace_substring_regex(pc.utf8_lower(texts), r"[^\pL\pM\pN]+", " ")
    trimmed = pc.utf8_trim_whitespace(spaced)
    # A NULL gives no rows, where an empty text would give one empty token.
    return pc.split_pattern(pc.if_else(pc.equal(trimmed, ""), None, trimmed), " ")


@udtf(result_types="ROW<number INT, chunk STRING>")
class chunks(TableFunction):
    """Packs whole sentences into chunks of up to ``chunk.length`` characters."""

    def open(self, context: FunctionContext) -> None:
        # Searching all of Unicode takes far longer than a call does. A model would be loaded here too.
        endings = ("FULL STOP", "QUESTION MARK", "EXCLAMATION MARK", "DANDA")
        marks = (c for c in map(chr, range(sys.maxunicode)) if unicodedata.category(c) == "Po")
        stops = re.escape("".join(c for c in marks if unicodedata.name(c).endswith(endings)))
        self.sentence = re.compile(f"[^{stops}]+[{stops}]*|[{stops}]+")
        self.length = int(context.get_job_parameter("chunk.length", "500"))

    def eval(self, text: Optional[str]) -> Iterator[tuple[int, str]]:
        number, chunk = 0, ""
        for sentence in self.sentence.findall(text or ""):
            if chunk.strip() and len(chunk) + len(sentence) > self.length:
                yield number, chunk.strip()
                number, chunk = number + 1, ""
            chunk += sentence
        if chunk.strip():
            yield number, chunk.strip()
