import { startGame } from "./game.js";
import { startTrial } from "./trial.js";

startTrial();
if (document.getElementById("game")) startGame();
