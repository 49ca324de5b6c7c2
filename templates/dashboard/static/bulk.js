// Counts ticked rows, ticks all or a range of them, and reloads the progress of a bulk action.
const form = document.querySelector("#bulk, [data-confirm]");
if (form?.querySelector("[data-count]")) {
  const boxes = [...form.elements].filter((one) => one.matches("[type=checkbox]:is([name=issue], [name=step])"));
  const all = form.querySelector("[data-all]");
  let last = null;

  function count() {
    const ticked = boxes.filter((box) => box.checked).length;
    form.querySelector("[data-count]").textContent = ticked;
    for (const button of form.querySelectorAll("button:not([name=update])")) button.disabled = !ticked;
    if (all) Object.assign(all, { checked: ticked === boxes.length, indeterminate: ticked % boxes.length > 0 });
  }

  function tick(some, checked) {
    for (const box of some) box.checked = checked;
    count();
  }

  all?.addEventListener("change", () => tick(boxes, all.checked));
  boxes.forEach((box, at) =>
    box.addEventListener("click", ({ shiftKey }) => {
      const from = shiftKey ? (last ?? at) : at;
      tick(boxes.slice(Math.min(from, at), Math.max(from, at) + 1), box.checked);
      last = at;
    }),
  );
  addEventListener("pageshow", count); // the browser restores the ticks on the way back
  count();
}

if (document.querySelector("[data-reload]")) setTimeout(() => location.reload(), 3000);
