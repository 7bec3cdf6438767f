// The page's own style sheets, and Recast's.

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
  .filter(sheet => isReadable(sheet) && !sheet.disabled && matchMedia(sheet.media.mediaText).matches)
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

// Layers do not rank @page rules, so this one says only what the page's own leave open.
function addDefaultPaper(properties) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`@page { ${properties} }`);
  for (const rule of ownPageRules().filter(rule => !rule.selectorText)) {
    for (const property of rule.style) sheet.cssRules[0].style.removeProperty(property);
  }
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
}

function addDefaults(root, css) {
  const sheet = new (root.ownerDocument ?? root).defaultView.CSSStyleSheet();
  sheet.replaceSync(css);
  root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
  [...root.styleSheets].find(isReadable)?.insertRule("@layer recast;", 0);
}
