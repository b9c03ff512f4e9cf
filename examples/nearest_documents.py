"""The nearest other documents to each text file in a folder, by the words that they use.

    python examples/nearest_documents.py [FOLDER]

Without a folder it reads the Python files of the standard library's `email` package.
"""

import email
import re
import sys
from collections import Counter
from pathlib import Path

from scipy import sparse

import kullback as kb

if __name__ == "__main__" and len(sys.argv) > 1:
    folder, pattern = Path(sys.argv[1]), "*"
else:
    folder, pattern = Path(email.__path__[0]), "*.py"

names, counts, columns, starts = [], list[int](), list[int](), [0]
vocabulary: dict[str, int] = {}
for path in sorted(filter(Path.is_file, folder.rglob(pattern))):
    words = Counter(re.findall(r"[^\W\d_]{2,}", path.read_text("utf-8", "replace").casefold()))
    if words:
        names.append(str(path.relative_to(folder)))
        counts += words.values()
        columns += (vocabulary.setdefault(word, len(vocabulary)) for word in words)
        starts.append(len(counts))
if len(names) < 2:
    sys.exit(f"{folder} has fewer than two files with words")

documents = sparse.csr_array((counts, columns, starts))
print(f"{len(names)} documents over {len(vocabulary)} words; js in bits")
found = kb.nearest(documents, k=min(2, len(names) - 1), base=2)
for name, values, indices in zip(names, found.values, found.indices, strict=True):
    print(
        f"{name}:",
        ", ".join(f"{names[at]} {js:.2f}" for at, js in zip(indices, values, strict=True)),
    )
