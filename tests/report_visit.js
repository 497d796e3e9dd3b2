// Reads and clicks the report as a user would, and leaves what it saw in the page.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((each) => each.textContent);
  const shown = () =>
    all("#rules tbody tr").filter((row) => row.offsetHeight).map((row) => Number(row.cells[0].textContent));
  const unfolded = () => {
    while (document.querySelector("#more").offsetHeight) document.querySelector("#more button").click();
    return shown();
  };
  const click = (title) => {
    all("#rules button").find((button) => button.textContent === title).click();
    return unfolded();
  };
  const type = (text) => {
    const box = document.querySelector("#rules input");
    box.value = text;
    box.dispatchEvent(new Event("input"));
    return unfolded();
  };
  const seen = {
    title: document.title,
    classes: texts("#confusion .class"),
    inputs: texts("figure h3"),
    scripts: document.scripts.length,
    strays: all("#stray").length,
    requests: performance.getEntriesByType("resource").length,
    atFirst: shown(),
    afterMore: unfolded(),
    byWeight: click("weight"),
    byWeightAgain: click("weight"),
    bySupport: click("support"),
    byP: click("p"),
    filtered: type("温度"),
  };
  const result = Object.assign(document.createElement("pre"), { id: "seen", textContent: JSON.stringify(seen) });
  document.body.append(result);
}
