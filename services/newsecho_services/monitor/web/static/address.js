// The part of the address after # says all that is on show, so a view can be reloaded, shared and gone back to.

// The parameters that are set. `compare` is a list.
export function currentPlace() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  return { ...Object.fromEntries(parameters), compare: parameters.getAll("compare") };
}

// A query string. A list repeats its name, and what is empty is left out.
export const encoded = (values) =>
  new URLSearchParams(
    Object.entries(values).flatMap(([name, value]) =>
      [value]
        .flat()
        .filter(Boolean)
        .map((one) => [name, one]),
    ),
  );

export const periodOf = ({ last, from, to }) => ({ last, from, to });

// This view, with changes.
export const link = (changes) => `#${encoded({ ...currentPlace(), ...changes })}`;

// Another view. The period, and what was chosen to compare, go along.
export function viewLink(values) {
  const place = currentPlace();
  return `#${encoded({ ...periodOf(place), compare: place.compare, ...values })}`;
}

const scrollers = () => [document.documentElement, ...document.querySelectorAll("[data-scrolls]")];

function saveScroll() {
  history.replaceState({ scroll: scrollers().map((one) => one.scrollTop) }, "");
}

// Puts the page back to where it was scrolled at this point of the history. False if it has not been here before.
export function restoreScroll() {
  const scroll = history.state?.scroll;
  if (scroll) scrollers().forEach((one, place) => (one.scrollTop = scroll[place] ?? 0));
  return Boolean(scroll);
}

let onMove;

// Goes to a link. `land` is the id of the element that is to have the focus there.
export function go(href, { replace = false, land } = {}) {
  if (replace || href === (location.hash || "#")) {
    history.replaceState(null, "", href);
  } else {
    saveScroll();
    history.pushState(null, "", href);
  }
  onMove(land);
}

// Calls `listener` whenever the address changes.
export function followAddress(listener) {
  let timer;
  onMove = (land) => {
    clearTimeout(timer);
    listener(land);
  };
  const saveSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(saveScroll, 150);
  };
  // The browser would restore it before the view had been fetched.
  history.scrollRestoration = "manual";
  addEventListener("scroll", saveSoon, { capture: true, passive: true });
  addEventListener("beforeunload", saveScroll);
  addEventListener("popstate", () => onMove());
  addEventListener("click", (event) => {
    const anchor = event.target.closest("a[href^='#']");
    if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(anchor.getAttribute("href"), { land: anchor.dataset.land });
  });
}
