// Text that a browser on this machine would draw wrongly.

const firstFamily = families => families.split(",")[0].replaceAll('"', "").trim().toLowerCase();
const ownFamilies = document => [...document.fonts].filter(font => font.status !== "error").map(font => firstFamily(font.family));

// `tables` has, for each symbol font, the character that each of its codes stands for.
function replaceSymbols(found, tables) {
  const own = ownFamilies(found.document);
  for (const [families, elements] of found.texts) {
    const family = firstFamily(families);
    if (!Object.hasOwn(tables, family) || own.includes(family)) continue;
    found.texts.delete(families);
    for (const node of elements.flatMap(element => [...element.childNodes])) {
      if (node.nodeType === Node.TEXT_NODE) node.data = translate(node.data, tables[family]);
    }
    for (const element of elements) force(element, SYMBOL_STYLE);
  }
}

const SYMBOL_STYLE = {"font-family": '"DejaVu Sans", "Noto Sans Symbols2", Symbola', "font-variant-emoji": "text"};
const translate = (text, table) => text.replace(/./gs, character => table[character.charCodeAt(0)] ?? character);

// Bullets are often made by a style sheet, so its rules are changed.
function replaceGeneratedSymbols(holder, tables, own) {
  for (const rule of holder.cssRules) {
    const family = firstFamily(rule.style?.fontFamily ?? "");
    if (rule.style?.content && Object.hasOwn(tables, family) && !own.includes(family)) {
      rule.style.content = rule.style.content.replace(/"((?:[^"\\]|\\["\\])*)"/g, (_, text) =>
        JSON.stringify(translate(text.replace(/\\(.)/g, "$1"), tables[family])));
      for (const [name, value] of Object.entries(SYMBOL_STYLE)) rule.style.setProperty(name, value);
    }
    if (isReadable(rule.styleSheet ?? rule)) replaceGeneratedSymbols(rule.styleSheet ?? rule, tables, own);
  }
}

// Browsers have dropped <mfenced>, and would show (a, b) as ab.
function spellOutFences(found) {
  for (const fence of found.fences) {
    const make = (name, ...children) => {
      const element = found.document.createElementNS(fence.namespaceURI, name);
      element.append(...children);
      return element;
    };
    const separators = [...(fence.getAttribute("separators") ?? ",").replace(/\s/g, "")];
    const parts = [...fence.children].flatMap((part, index) =>
      index && separators.length ? [make("mo", separators[index - 1] ?? separators.at(-1)), part] : [part]);
    const [open, close] = [fence.getAttribute("open") ?? "(", fence.getAttribute("close") ?? ")"];
    fence.replaceWith(make("mrow", make("mo", open), ...parts, make("mo", close)));
  }
}

// Chromium makes a bookmark of the letters that it draws, so it loses the space at the end of each line, and has
// right-to-left text backwards.
function misspelledHeadings(found) {
  const range = found.document.createRange();
  return found.headings.filter(heading => {
    if (/[\u0590-\u08ff]/.test(heading.textContent)) return true;
    range.selectNodeContents(heading);
    const lines = [...range.getClientRects()];
    return lines.some(line => line.top >= lines[0].bottom - lines[0].height / 2 || line.width > innerWidth * 0.9);
  }).map(heading => heading.innerText);
}

// The page is also the index of its folder, so a link such as ./#prices leads to a place in it.
function mendAnchors() {
  const folder = new URL(".", location.href).href;
  for (const link of document.querySelectorAll('a[href*="/#"]')) {
    if (link.href === folder + link.hash) link.href = link.hash;
  }
}
