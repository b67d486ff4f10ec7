// Gives Material's unnamed controls names, and lets the keyboard reach whatever scrolls sideways.
function improveAccess() {
  document.querySelector(".md-search")?.setAttribute("aria-label", "Search");
  const scrollers = ".md-typeset pre > code, .md-typeset__scrollwrap, .md-typeset div.arithmatex";
  for (const element of document.querySelectorAll(scrollers)) {
    if (element.scrollWidth > element.clientWidth) element.tabIndex = 0;
  }
}
addEventListener("load", improveAccess);
addEventListener("resize", improveAccess);
addEventListener("toggle", improveAccess, true);
