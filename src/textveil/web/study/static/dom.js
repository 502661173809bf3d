/** An element. Strings among the children become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

export function paragraphs(text = "") {
  return text.split(/\n\s*\n/).filter((part) => part.trim()).map((part) => element("p", {}, part));
}

export const byId = (id) => document.getElementById(id);

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
