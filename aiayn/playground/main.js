// Bring to life whichever of the two pages this is.

import { openPlayground } from "./playground.js";
import { openWelcome } from "./welcome.js";

const welcome = document.getElementById("welcome-box");
const playground = document.getElementById("playground-box");
if (welcome) openWelcome(welcome);
if (playground) openPlayground(playground);
