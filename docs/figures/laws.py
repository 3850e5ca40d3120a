"""Draw the README's figure from Moby Dick: python docs/figures/laws.py moby-dick.txt"""

import sys
from dataclasses import replace
from pathlib import Path

import lexcount
from lexcount.render.drawing import images
from lexcount.render.markup import compact_svg

text = lexcount.read(sys.argv[1])
results = {
    "Zipf: count against rank": lexcount.zipf(text),
    "Heaps: growth of the vocabulary": lexcount.heaps(text),
    "Recurrence: gaps between uses of a word": lexcount.recurrence(text, "whale"),
}
panels = [
    replace(result.section().figures[0].panels[0], title=title) for title, result in results.items()
]
Path(__file__).with_suffix(".svg").write_bytes(compact_svg(images(panels, ["svg"])[0]))
