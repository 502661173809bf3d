import { startGame } from "./game.js";
import { bear, byId, complain, post } from "./parts.js";
import { startTrial } from "./trial.js";

function start() {
  startTrial();
  if (byId("game")) startGame();
}

async function unlock() {
  // A header cannot hold other characters, and neither can a token.
  bear(byId("token").value.trim().replace(/[^!-~]/g, " "));
  try {
    await post("unlock", {});
  } catch (error) {
    return complain(byId("token-problem"), error.message);
  }
  // A second click may have opened it meanwhile.
  if (!byId("lock")) return;
  byId("lock").remove();
  for (const section of document.querySelectorAll("section[hidden]")) section.hidden = false;
  byId("text").focus();
  start();
}

if (byId("lock")) {
  byId("unlock").addEventListener("click", unlock);
  byId("token").addEventListener("keydown", ({ key }) => key === "Enter" && unlock());
} else start();
