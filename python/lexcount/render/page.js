"use strict";

for (const table of document.querySelectorAll(".searchable")) {
  const input = table.querySelector("input");
  const fold = (text) => text.normalize("NFC").toLowerCase().replaceAll("␣", " ").replaceAll("’", "'");
  const rows = [...table.querySelectorAll("tbody tr")];
  const names = rows.map((row) =>
    fold([...row.querySelectorAll("td:not(.n)")].map((cell) => cell.textContent).join("\n")));
  input.parentElement.hidden = false;
  input.addEventListener("input", () => {
    const wanted = fold(input.value);
    rows.forEach((row, i) => { row.hidden = !names[i].includes(wanted); });
    const found = rows.filter((row) => !row.hidden).length;
    table.classList.toggle("searching", wanted !== "");
    table.querySelector("output").textContent = wanted ? `${found} of ${rows.length}` : "";
  });
}

// A character that none of the reader's fonts has would be an empty box: show its code point.
{
  const canvas = Object.assign(document.createElement("canvas"), { width: 24, height: 24 });
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  pen.font = `16px ${getComputedStyle(document.body).fontFamily}`;
  const ink = (character) => {
    pen.clearRect(0, 0, 24, 24);
    pen.fillText(character, 2, 18);
    return new Uint32Array(pen.getImageData(0, 0, 24, 24).data.buffer);
  };
  const box = ink("\u{10FFFD}");
  const known = new Map();
  const spell = (character) => {
    if (!known.has(character)) {
      const missing = ink(character).every((pixel, i) => pixel === box[i]);
      const code = character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
      known.set(character, missing ? `‹U+${code}›` : character);
    }
    return known.get(character);
  };
  const nodes = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (nodes.nextNode()) {
    const node = nodes.currentNode;
    const spelled = node.data.replace(/[^\0-\u024f\u200c\u200d]/gu, spell);
    if (spelled !== node.data && node.parentElement.tagName !== "SCRIPT") {
      node.parentElement.title = node.data;
      node.data = spelled;
    }
  }
}
