"""A slider that turns through frames of HTML."""

import html
import json
from dataclasses import asdict, dataclass

PAGE = """
<style>
  section { background: white; color: #222; font: 15px/1.4 sans-serif;
            border: 1px solid #ccc; border-radius: 6px; padding: 10px; }
  nav { display: flex; gap: 8px; align-items: center; }
  input { flex: 1; min-width: 0; accent-color: #0072b2; }
  button { font: inherit; color: inherit; background: white; cursor: pointer;
           border: 1px solid #ccc; border-radius: 4px; padding: 4px 12px; }
  p { margin: 8px 0 3px; }
  #frame { display: flex; flex-wrap: wrap; gap: 0 24px; }
  #frame > div { flex: 1 1 240px; min-width: 0; }
  .bar { display: flex; justify-content: space-between; gap: 8px; margin: 2px 0;
         padding: 1px 5px; font-size: 14px; overflow-wrap: anywhere; }
  .bar small { flex: none; font-size: inherit; }
  [data-frame] { height: 7px; cursor: pointer; }
  [aria-current=true] { outline: 2px solid #222; position: relative; }
  svg { width: 23%; margin: 1%; max-width: 72px; }
</style>
<section>
  <nav>
    <button id="back" aria-label="Previous">‹</button>
    <input id="slider" type="range" min="0">
    <button id="on" aria-label="Next">›</button>
  </nav>
  <p aria-live="polite"><b id="caption"></b></p>
  <div id="frame"></div><div id="backdrop"></div>
</section>
"""

TURN = """
for (const host of document.querySelectorAll("[data-flipbook]")) {
  if (host.shadowRoot) continue;
  const {page, control, frames, backdrop} = JSON.parse(host.dataset.flipbook);
  const root = host.attachShadow({mode: "open"});
  root.innerHTML = page;
  const part = id => root.getElementById(id), slider = part("slider");
  const pages = Object.entries(frames);
  part("backdrop").innerHTML = backdrop;
  const marks = root.querySelectorAll("[data-frame]");
  function turn(to) {
    slider.value = to;
    const [caption, frame] = pages[slider.value];
    part("caption").textContent = slider.ariaValueText = caption;
    part("frame").innerHTML = frame;
    for (const mark of marks) mark.ariaCurrent = mark.dataset.frame === slider.value;
  }
  Object.assign(slider, {max: pages.length - 1, ariaLabel: control});
  slider.oninput = () => turn(slider.value);
  part("back").onclick = () => turn(slider.valueAsNumber - 1);
  part("on").onclick = () => turn(slider.valueAsNumber + 1);
  for (const mark of marks) mark.onclick = () => turn(mark.dataset.frame);
  turn(0);
}
"""


@dataclass(repr=False)
class Flipbook:
    """Frames of HTML by their captions, above a backdrop that stays as it is."""

    control: str  # what the slider changes
    frames: dict[str, str]
    backdrop: str = ""

    def _repr_html_(self) -> str:
        data = html.escape(json.dumps({"page": PAGE, **asdict(self)}))
        notice = "This figure needs JavaScript. In Jupyter, trust the notebook."
        return f'<div data-flipbook="{data}">{notice}</div><script>{TURN}</script>'

    def __repr__(self) -> str:
        return f"<a figure with a slider for {self.control}>"
