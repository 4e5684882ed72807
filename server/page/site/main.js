// Shows the view that the URL's fragment names. A view starts its work when it is first shown.

import { find } from "./base/dom.js";
import { offerTruths, startRecoveryView } from "./recovery/view.js";
import { startReferenceView } from "./reference/view.js";
import { startRegressionView } from "./regression/view.js";
import { currentFit, startSignalView } from "./signal/view.js";

const unstarted = new Map([
  ["signal", startSignalView],
  ["regression", startRegressionView],
  ["recovery", startRecoveryView],
  ["reference", startReferenceView],
]);
const names = [...unstarted.keys()];

function showView() {
  const shown = names.find((name) => location.hash === `#${name}`) ?? names[0];
  for (const name of names) {
    find(`${name}-view`, HTMLElement).hidden = name !== shown;
    find(`${name}-link`, HTMLElement).ariaCurrent = name === shown ? "page" : null;
  }
  unstarted.get(shown)?.();
  unstarted.delete(shown);
  if (shown === "recovery") offerTruths(currentFit());
}

addEventListener("hashchange", showView);
showView();
