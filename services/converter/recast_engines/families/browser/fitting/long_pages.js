// What a very long page needs. See long_pages.py.

// Hides the page for as long as the window has this height, which its paper has not.
function hideFromWindow(height, scripted) {
  // A script would see its charts shrink to nothing, and an <object> would load again.
  const isStatic = !scripted && !document.querySelector("object, embed");
  const hidden = isStatic ? ":root" : "table[data-recast]";
  adoptDefaults(document, `@layer recast {
    @media (height: ${height}px) { ${hidden} { display: none !important } }
    ${hidden}, ${hidden} *, ${hidden} ::before, ${hidden} ::after {
      animation-delay: -1e6s !important; transition: none !important;  /* or they would start again on paper */
    }
  }`);
}

// The level, text and id of each heading. Chromium records where an id is if a link leads there, even a hidden one.
function markHeadings() {
  const links = document.createElement("div");
  force(links, {display: "none"});
  const headings = [...document.querySelectorAll("h1, h2, h3, h4, h5, h6, [role=heading]")]
    .filter(heading => heading.matches(":not([role]), [role=heading]") && !heading.closest("[aria-hidden=true]"))
    .filter(heading => isShown(heading) && heading.innerText?.trim())
    .map((heading, index) => [heading, heading.innerText, `recast-heading-${index}`]);
  for (const [heading, , id] of headings) {
    if (!heading.id || document.getElementById(heading.id) !== heading) heading.id = id;
    links.appendChild(document.createElement("a")).href = `${document.URL.split("#")[0]}#${encodeURIComponent(heading.id)}`;
  }
  (document.head ?? document.documentElement).append(links);
  return headings.map(([heading, text]) => [parseInt(heading.ariaLevel) || Number(heading.localName[1]) || 2, text, heading.id]);
}
