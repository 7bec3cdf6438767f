// Make a page that has settled fit for paper, and say what is wrong with it.

function fit(settings) {
  const report = {families: [], ownFamilies: [], characters: "", pixels: 0, undrawn: [], losses: []};
  if (!document.documentElement) document.append(document.createElement("html"));  // a script removed it
  scrollTo({left: 0, top: 0, behavior: "instant"});
  const found = fitDocument(document, settings, report);
  if (found.depth > DEEPEST) return {isTooDeep: true};
  for (const box of document.querySelectorAll("[data-recast-confined]")) shrinkAlone(box, report);
  if (!bringInFromTheMargins(found, settings.margins)) report.losses.push("cut");
  const needed = shrinkToPaper(found);
  if (needed > chromiumShrinksBy() + 0.005) report.losses.push("wide");
  const shrinking = Math.min(needed, chromiumShrinksBy());
  shrinkWideFixedBoxes(found, innerWidth * shrinking);
  avoidEmptyLastPage();
  mendAnchors();
  fitPictures(found, innerHeight * shrinking);
  const {height, top, bottom} = settings.margins;
  for (const frame of found.frames) moveLinesOffBreaks(frame, Math.ceil((height - top - bottom) * shrinking));
  const meta = name => [...document.querySelectorAll(`meta[name="${name}" i]`)].map(tag => tag.content).join(", ");
  return {
    ...report, shrinking, elements: found.elements,
    headings: misspelledHeadings(found),
    overlays: findOverlays(found),
    isPaginated: Boolean(document.querySelector(".pagedjs_page")),
    properties: {Author: meta("author"), Subject: meta("description"), Keywords: meta("keywords")},
  };
}

function fitDocument(document, settings, report) {
  addDefaults(document, settings.defaults);
  for (const animation of document.getAnimations()) {
    if (animation.playbackRate && animation.effect.getComputedTiming().endTime < Infinity) animation.finish();
  }
  document.querySelectorAll("dialog[open]").forEach(putDialogInFlow);
  const found = survey(document), isTop = document === window.document;
  if (found.depth > DEEPEST) return found;
  for (const root of found.roots.slice(1)) adoptDefaults(root, settings.defaults);
  for (const box of found.skipped) force(box, {"content-visibility": "visible"});
  for (const box of found.sticky) force(box, {position: "relative", inset: "auto"});
  replaceSymbols(found, settings.symbols);
  for (const sheet of settings.namesSymbolFont ? [...document.styleSheets].filter(isReadable) : []) {
    replaceGeneratedSymbols(sheet, settings.symbols, ownFamilies(document));
  }
  spellOutFences(found);
  if (isTop) rescueFromMargins(found, settings.margins);
  removeParked(found);
  breakAtLineBreaks(document);
  narrowWidePictures(found);
  const tooShort = keepCentredOnThePaper(found);
  const changed = [...unfoldLists(found), ...unfoldFields(found), ...fitWidePanes(found), ...growFrames(found, settings, report)];
  openPanes(found, [...tooShort, ...changed.map(parentOf)]);
  letTallInlinesBreak(found);
  if (found.clipping.some(box => !isRoot(box) && getComputedStyle(box).overflowY !== "visible" && cutsOffItsEnd(box))) {
    report.losses.push("cut");
  }
  describe(found, report);
  return found;
}

function describe(found, report) {
  const own = ownFamilies(found.document), characters = new Set();
  report.ownFamilies.push(...own);
  for (const [families, elements] of found.texts) {
    report.families.push(families);
    // A font of the page's own may have any character.
    if (!found.isBeyondLatin || families.split(",").some(family => own.includes(firstFamily(family)))) continue;
    for (const element of elements) {
      for (let node = element.firstChild; node; node = node.nextSibling) {
        if (node.nodeType === Node.TEXT_NODE) node.data.match(/[^\0-\u024f]/gu)?.forEach(each => characters.add(each));
      }
    }
  }
  report.characters += [...characters].join("");
  for (const picture of found.pictures) {
    if (picture.localName !== "img" || !picture.complete || !picture.currentSrc) continue;
    if (!/^data:image\/svg|\.svg$/.test(picture.currentSrc)) {
      report.pixels = Math.max(report.pixels, picture.naturalWidth * picture.naturalHeight);
    }
    if (!picture.naturalWidth && !picture.naturalHeight) report.undrawn.push(picture.currentSrc.slice(0, 2000));
  }
  // Blogs mark the links to their pictures with "attachment" and a second word.
  if (found.document.querySelector("[rel=attachment i][href]")) report.losses.push("attachment");
  if (found.players.some(isPlayer)) report.losses.push("player");
}

// An <object> or an <embed> may well hold a picture or a page, which is printed.
function isPlayer(element) {
  if (!isShown(element)) return false;
  if (element.localName === "video" || element.localName === "audio") return true;
  return !/^(data:)?(image\/|text\/html)|\.(svg|png|jpe?g|gif|webp|html?)$/i.test(element.type || element.data || element.src);
}
