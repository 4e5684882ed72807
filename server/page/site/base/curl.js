// Writes a request as a command for a POSIX shell.

/** @param {string} text */
function quote(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/**
 * For printf's %b. A terminal would act on a pasted tab or escape, so no control character stays.
 * @param {string} text
 */
function escapeControls(text) {
  /** @type {Record<string, string>} */
  const named = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };
  /** @param {number} byte */
  const octal = (byte) => `\\0${byte.toString(8).padStart(3, "0")}`;
  return text.replace(
    /[\\\p{Cc}]/gu,
    (character) =>
      named[character] ?? Array.from(new TextEncoder().encode(character), octal).join(""),
  );
}

/**
 * The body is a file in the current folder, or else text. Long text goes through the shell's own
 * printf, which has no limit on the length of an argument. A token is left to the variable TOKEN.
 * @param {{url: string, type: string, fileName?: string, text?: string, needsToken?: boolean}} request
 */
export function curlCommand({ url, type, fileName, text = "", needsToken }) {
  const piped = fileName === undefined && (text.length > 1000 || /\p{Cc}/u.test(text));
  const data = fileName === undefined ? (piped ? "@-" : quote(text)) : quote(`@./${fileName}`);
  const command = [
    `curl -sS ${quote(url)}`,
    `-H ${quote(`Content-Type: ${type}`)}`,
    ...(needsToken ? ['-H "Authorization: Bearer $TOKEN"'] : []),
    `--data-binary ${data}`,
  ].join(" \\\n  ");
  return piped ? `printf %b ${quote(escapeControls(text))} |\n${command}` : command;
}
