// Load what the page has put off, and take each animation to its end. Gives how many animations there were.
async (scripted) => {
  const roots = [document];
  for (const root of roots) {
    // Only scripts make shadow roots often enough to pay for a look at every element.
    for (const each of root.querySelectorAll(scripted ? "*" : "iframe")) {
      const inner = each.shadowRoot ?? each.contentDocument;
      if (inner) roots.push(inner);
    }
  }
  const running = roots
    .flatMap((root) => root.getAnimations())
    .filter((each) => each.playState === "running" && each.playbackRate)
    .filter((each) => Number.isFinite(each.effect?.getComputedTiming().endTime));
  for (const each of running) each.finish();
  return running.length;
}
