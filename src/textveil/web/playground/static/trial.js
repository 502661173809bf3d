import { byId, complain, epsilonSlider, post, show } from "./parts.js";

const TYPING_PAUSE_MS = 250;

export function startTrial() {
  const box = byId("text");
  const epsilon = epsilonSlider("epsilon");
  let tally = { text: null };
  let busy = false;
  let wanted = false;
  let typing;

  // One request at a time: a drag skips the stops in between, and answers cannot arrive out of order.
  async function refresh() {
    clearTimeout(typing);
    wanted = true;
    if (busy) return;
    busy = true;
    byId("result").ariaBusy = "true";
    while (wanted) {
      wanted = false;
      await release(box.value).then(() => complain(byId("problem")), fail);
    }
    busy = false;
    byId("result").ariaBusy = "false";
  }

  async function release(text) {
    if (!text.trim()) return clear();
    const limit = Number(box.dataset.limit);
    // The server counts code points. Each is one or two units of a JavaScript string.
    if (text.length > 2 * limit || [...text].length > limit) throw new Error(box.dataset.tooLong);
    const allocate = document.querySelector("[name=allocate]:checked").value;
    const answer = await post("trial", { text, epsilon: epsilon(), allocate });
    show(byId("result"), answer.html, byId("status"));
    if (tally.text !== text) tally = { text, releases: 0, spent: 0 };
    tally.releases += 1;
    tally.spent += answer.epsilon_per_text;
    const spent = tally.spent.toLocaleString("en-GB", { maximumFractionDigits: 2 });
    byId("total").textContent =
      tally.releases > 1 ? `Publishing all ${tally.releases} so far would cost ε = ${spent} for this text.` : "";
  }

  function clear() {
    show(byId("result"), "", byId("status"));
    byId("total").textContent = "";
  }

  // An old result must not stand beside a new text or a new ε.
  function fail(error) {
    clear();
    complain(byId("problem"), error.message);
  }

  box.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(refresh, TYPING_PAUSE_MS);
  });
  byId("epsilon").addEventListener("input", refresh);
  document.querySelector("fieldset").addEventListener("change", refresh);
  byId("again").addEventListener("click", refresh);
  refresh();
}
