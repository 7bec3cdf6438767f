// The page's own style sheets, and Recast's.

const DEFAULTS = "head > style[data-recast]";

function* pageRules(holder) {
  for (const rule of holder.cssRules) {
    if (rule instanceof CSSPageRule) yield rule;
    else if (rule instanceof CSSStyleRule || (rule.media && !matchMedia(rule.media.mediaText).matches)) continue;
    else if (rule instanceof CSSSupportsRule && !CSS.supports(rule.conditionText)) continue;
    else if (isReadable(rule.styleSheet ?? rule)) yield* pageRules(rule.styleSheet ?? rule);
  }
}

function isReadable(sheet) {
  try {
    return Boolean(sheet.cssRules);
  } catch {
    return false;  // it is on another site, and was not loaded
  }
}

const ownPageRules = () => [...document.styleSheets, ...document.adoptedStyleSheets]
  .filter(sheet => isReadable(sheet) && !sheet.disabled && !sheet.ownerNode?.matches?.(DEFAULTS))
  .filter(sheet => matchMedia(sheet.media.mediaText).matches)
  .flatMap(sheet => [...pageRules(sheet)]);

// The size and the margins of the first page, as the page declares them. `overruled` is taken out of every rule.
function declaredPaper(overruled) {
  const rules = ownPageRules();
  let name = "";
  for (let box = document.body; box && rules.some(rule => rule.selectorText);) {
    if (getComputedStyle(box).page !== "auto") name = getComputedStyle(box).page;
    for (box = box.firstElementChild; box && !box.checkVisibility();) box = box.nextElementSibling;
  }
  const declared = {};
  for (const rule of rules) overruled.forEach(property => rule.style.removeProperty(property));
  for (const selector of ["", name]) {
    for (const {style} of rules.filter(rule => rule.selectorText === selector)) {
      for (const property of style) declared[property] = style.getPropertyValue(property);
    }
  }
  return declared;
}

// They come before the page's own sheets: Chromium ranks @page rules by their sheet, and not by their selector.
function addDefaults(document, css) {
  const style = document.querySelector(DEFAULTS) ?? document.createElementNS("http://www.w3.org/1999/xhtml", "style");
  if (style.textContent !== css) style.textContent = css;
  if (!style.isConnected) (document.head ?? document.documentElement)?.prepend(style);
  if (!style.sheet) adoptDefaults(document, css.replace(/@page[^}]*}/, ""));  // the page's policy forbids <style>
}

function adoptDefaults(root, css) {
  const sheet = new (root.ownerDocument ?? root).defaultView.CSSStyleSheet();
  sheet.replaceSync(css);
  root.adoptedStyleSheets = [sheet, ...root.adoptedStyleSheets];
}

// Word writes a page break as a style of <br>, where Chromium ignores it.
function breakAtLineBreaks(document) {
  const breaks = [...document.querySelectorAll("br[style], br[class]")].filter(mark => {
    const {breakBefore, breakAfter, display} = getComputedStyle(mark);
    return display !== "none" && [breakBefore, breakAfter].includes("page");
  });
  for (const mark of breaks) {
    let next = mark;
    do {
      while (next && !next.nextSibling) next = next.parentNode;
      next = next?.nextSibling;
    } while (next && next.nodeType !== Node.ELEMENT_NODE && isBlank(next));
    if (!next) continue;
    // A box of our own between two named pages would get a page to itself.
    const isBlock = next.nodeType === Node.ELEMENT_NODE && ["block", "table"].includes(getComputedStyle(next).display);
    force(isBlock ? next : mark.insertAdjacentElement("afterend", document.createElement("div")), {"break-before": "page"});
    const isWrapper = box => getComputedStyle(box).display === "inline" && box.childElementCount === 1 && !box.textContent.trim();
    let unseen = mark;  // and so would the tags around the <br>
    while (isWrapper(parentOf(unseen))) unseen = parentOf(unseen);
    force(unseen, {display: "none"});
  }
}

// The body's margins around a box as tall as the window, or a break after the last page, would add an empty one.
function avoidEmptyLastPage() {
  const {documentElement: root, body} = document;
  if (!body) return;
  const {marginTop, marginBottom} = getComputedStyle(body), excess = root.scrollHeight - innerHeight;
  if (excess > 0 && excess <= parseFloat(marginTop) + parseFloat(marginBottom)) force(body, {"margin-block": "0"});
  const ending = [];
  let last = body.lastChild;
  for (; last && isBlank(last); last = last.previousSibling) if (last.nodeType === Node.ELEMENT_NODE) ending.push(last);
  const breaks = (box, side) => box?.nodeType === Node.ELEMENT_NODE && getComputedStyle(box)[side] === "page";
  if (breaks(last, "breakAfter") || ending.some(box => breaks(box, "breakBefore") || breaks(box, "breakAfter"))) {
    for (const box of ending) force(box, {display: "none"});
  }
}

function isBlank(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeType !== Node.TEXT_NODE || !node.data.trim();
  if (getComputedStyle(node).display === "none") return true;
  const isBare = !node.shadowRoot && !hasBackground(node) && getComputedStyle(node).borderStyle === "none";
  const isGenerated = ["::before", "::after"].some(part => getComputedStyle(node, part).content !== "none");
  return ["br", "p", "div"].includes(node.localName) && isBare && !isGenerated && [...node.childNodes].every(isBlank);
}
