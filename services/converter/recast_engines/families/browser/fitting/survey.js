// One walk over what a document displays. It only reads, so the page is laid out once however long it is.
// These files run in a world of their own, where the page's scripts can neither see nor change them.

const DEEPEST = 500;  // past 512, the parser puts tags side by side, which changes the page
const LARGEST_PROSE = 72;  // pixels; larger letters are ornaments, which a box may crop
// A shorter box that clips may do so on purpose, like a closed menu or the preview line of an e-mail.
const TALLEST_DELIBERATE_CLIP = 400;
const KINDS = {
  img: "pictures", svg: "pictures", canvas: "pictures", iframe: "frames", frame: "frames",
  textarea: "fields", input: "fields", select: "lists", mfenced: "fences",
  video: "players", audio: "players", embed: "players", object: "players",
  h1: "headings", h2: "headings", h3: "headings", h4: "headings", h5: "headings", h6: "headings",
};
const inlineStyle = Object.getOwnPropertyDescriptor(HTMLElement.prototype, "style").get;

const rectOf = element => element.getBoundingClientRect();
const scrolls = overflow => overflow === "auto" || overflow === "scroll";
const isPositioned = style => style.position === "absolute" || style.position === "fixed";
const parentOf = node => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host;
// A length on the screen, as a length in the element's own style.
const pixels = (element, length) => `${length / element.currentCSSZoom}px`;

function force(element, rules) {
  const style = element instanceof HTMLFormElement ? inlineStyle.call(element) : element.style;  // a field may be named "style"
  for (const [name, value] of Object.entries({transition: "none", ...rules})) style?.setProperty(name, value, "important");
}

function survey(document) {
  const found = {
    document, roots: [document], texts: new Map(), isBeyondLatin: false, depth: 0, elements: 0,
    pictures: [], frames: [], fields: [], lists: [], fences: [], players: [], headings: [],
    clipping: [], positioned: [], sticky: [], skipped: [], inlines: [], aligning: [],
  };
  const visit = (element, depth) => {
    const style = getComputedStyle(element);
    if (style.display === "none" || (found.depth = Math.max(found.depth, depth)) > DEEPEST) return;
    found.elements++;
    if (Object.hasOwn(KINDS, element.localName)) found[KINDS[element.localName]].push(element);
    else if (style.overflow !== "visible") found.clipping.push(element);
    const position = style.position;
    if (position === "sticky") found.sticky.push(element);
    else if (position === "absolute" || position === "fixed") found.positioned.push(element);
    if (element.localName !== "td") {  // the cells of a long table are most of the work, and have none of these
      if (style.display.startsWith("inline-") && element.firstChild) found.inlines.push(element);
      if (/flex|grid/.test(style.display)) found.aligning.push(element);
      if (style.contentVisibility === "auto") found.skipped.push(element);
    }
    let hasText = false;
    for (const parent of element.shadowRoot ? [element.shadowRoot, element] : [element]) {
      if (parent !== element) found.roots.push(parent);
      for (let node = parent.firstChild; node; node = node.nextSibling) {
        if (node.nodeType === Node.ELEMENT_NODE) visit(node, parent === element ? depth + 1 : 0);
        else if (node.nodeType === Node.TEXT_NODE && node.data.trim()) {
          hasText = true;
          found.isBeyondLatin ||= /[^\0-\u024f]/.test(node.data);
        }
      }
    }
    if (!hasText) return;
    const family = style.fontFamily;
    if (!found.texts.has(family)) found.texts.set(family, []);
    found.texts.get(family).push(element);
  };
  if (document.documentElement) visit(document.documentElement, 0);
  return found;
}

// The rectangles of the texts and pictures in a box, as far as the boxes inside it let them show.
function* contentOf(box, clip = {left: -Infinity, right: Infinity, top: -Infinity, bottom: Infinity}) {
  const range = box.ownerDocument.createRange();
  const within = ({left, right, top, bottom}) => ({
    left: Math.max(left, clip.left), right: Math.min(right, clip.right),
    top: Math.max(top, clip.top), bottom: Math.min(bottom, clip.bottom),
  });
  const shows = rect => rect.right - rect.left > 1 && rect.bottom - rect.top > 1;
  const assigned = box.localName === "slot" ? box.assignedNodes() : [];
  for (const node of assigned.length ? assigned : (box.shadowRoot ?? box).childNodes) {
    if (node.nodeType === Node.TEXT_NODE && node.data.trim()) {
      range.selectNodeContents(node);
      const rect = within(range.getBoundingClientRect());
      const {visibility, fontSize} = getComputedStyle(box), isProse = parseFloat(fontSize) <= LARGEST_PROSE;
      if (shows(rect) && visibility === "visible") yield {...rect, node, isText: true, isProse};
    } else if (node.nodeType === Node.ELEMENT_NODE) {
      const style = getComputedStyle(node);
      if (style.display === "none" || style.opacity === "0") continue;
      if (["pictures", "frames", "fields", "lists"].includes(KINDS[node.localName])) {
        const rect = within(rectOf(node));
        if (shows(rect) && style.visibility === "visible") yield rect;
      } else {
        const clips = style.overflow !== "visible" && style.display !== "inline" && node.localName !== "body";
        yield* contentOf(node, clips ? within(rectOf(node)) : clip);
      }
    }
  }
}

const hasContent = box => Object.hasOwn(KINDS, box.localName) || !contentOf(box).next().done;
