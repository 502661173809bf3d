import { byId, complain, epsilonSlider, post, show } from "./parts.js";

export function startGame() {
  const epsilon = epsilonSlider("stake");
  let token = "";
  let busy = false;

  // A second click while the first is on its way would spend twice.
  async function play(route, move = {}) {
    if (busy) return;
    busy = true;
    try {
      const answer = await post(route, { token, ...move });
      token = answer.token;
      show(byId("board"), answer.html, byId("game-status"));
      complain(byId("game-problem"));
      byId("look").disabled = answer.over;
      byId("outcome")?.focus();
    } catch (error) {
      complain(byId("game-problem"), error.message);
    }
    busy = false;
  }

  byId("look").addEventListener("click", () => play("game/look", { epsilon: epsilon() }));
  byId("restart").addEventListener("click", () => play("game/start"));
  byId("board").addEventListener("click", ({ target }) => {
    if (target.dataset.choice) play("game/guess", { choice: Number(target.dataset.choice) });
  });
  play("game/start");
}
