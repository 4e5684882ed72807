// Carries settings across a reload. The browser forgets them when its tab is closed.

/**
 * Writes the first of the forms that there is room for, whenever the page is left or hidden.
 * @param {string} name
 * @param {() => unknown[]} forms from the fullest down
 */
export function keep(name, forms) {
  const write = () => {
    sessionStorage.removeItem(`fused-lasso ${name}`);
    for (const form of forms()) {
      try {
        return sessionStorage.setItem(`fused-lasso ${name}`, JSON.stringify(form));
      } catch (error) {
        if (!(error instanceof DOMException)) throw error;
      }
    }
  };
  addEventListener("pagehide", write);
  document.addEventListener("visibilitychange", () => document.hidden && write());
}

/**
 * What was kept, or null.
 * @param {string} name
 */
export function recall(name) {
  return JSON.parse(sessionStorage.getItem(`fused-lasso ${name}`) ?? "null");
}
