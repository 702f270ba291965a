(() => {
  const box = document.querySelector(".explorer");
  const { combinations, texts, verdicts } = JSON.parse(box.querySelector("script").textContent);
  const ticks = [...box.querySelectorAll("input")];
  const part = (name) => box.querySelector(`[data-part="${name}"]`);
  const show = () => {
    const row = combinations[ticks.map((tick) => Number(tick.checked)).join("")];
    const any = ticks.some((tick) => tick.checked);
    part("result").hidden = !row;
    part("empty").hidden = any;
    part("untried").hidden = !any || Boolean(row);
    if (!row) return;
    const [found, missed, alarms, goals, top] = row;
    Object.entries({ found, missed, alarms }).forEach(([name, text]) => (part(name).textContent = text));
    part("goals").textContent = verdicts[goals];
    part("goals").className = `badge ${goals}`;
    part("ranking").textContent = top.map((index) => texts[index]).join(", ") || "no input";
  };
  box.addEventListener("change", show);
  box.hidden = false;
  show();
})();
