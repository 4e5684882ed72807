const WIDTH = 88;

/**
 * JSON as one would write it by hand: a member a line, and whatever is short or flat on one line.
 * @param {unknown} value
 * @returns {string}
 */
export function layOutJson(value, indent = "") {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const isList = Array.isArray(value);
  const items = Object.entries(value).map(
    ([name, item]) => (isList ? "" : `${JSON.stringify(name)}: `) + layOutJson(item, `${indent}  `),
  );
  const [open, close] = isList ? "[]" : "{}";
  const line = open + items.join(", ") + close;
  const isFlat = isList && value.every((item) => typeof item !== "object" || item === null);
  if (isFlat || (indent && indent.length + line.length <= WIDTH)) return line;
  return `${open}\n${items.map((item) => `${indent}  ${item}`).join(",\n")}\n${indent}${close}`;
}
