// The operator's page for a listening test.

import { operate, order, table } from "./operator.js";
import { $, draw, el } from "./page.js";

const METHODS = { acr5: "P.800 ACR on 5 points", acr9: "P.800 ACR on 9 points", p835: "P.835" };

const controls = (side, seated, resting) => [
  el("div", { class: "row" },
    resting && order("End the break", { do: "resume", side }, { class: "main" }),
    order("End the sitting", { do: "seat", side, listener: null }, { disabled: !seated })),
];

function listeners({ listeners: listed, seated }) {
  const rows = listed.map(({ listener, code, total, voted, withdrawn }) => {
    const seat = (side) =>
      order(`Seat in ${side.toUpperCase()}`, { do: "seat", side, listener }, {
        disabled: Object.values(seated).includes(listener),
        "aria-label": `Seat listener ${listener} in ${side.toUpperCase()}`,
      });
    return [
      `Listener ${listener}`,
      el("span", { class: "code" }, code ?? "–"),
      withdrawn ? "Withdrawn" : el("progress", { max: total, value: voted }),
      withdrawn ? "" : `${voted} of ${total}`,
      voted < total && !withdrawn ? el("div", { class: "row end" }, seat("a"), seat("b")) : "",
    ];
  });
  return [el("h2", {}, "Listeners"), table(["", "Code", "Progress", "Votes", ""], rows)];
}

operate((view) => {
  $("about").textContent = `Operator · ${METHODS[view.method]}`;
  for (const { side, screen } of view.booths) {
    const listener = view.seated[side];
    const about = listener ? [`Listener ${listener}`, screen === "trial" && view.files[side]] : ["Nobody is seated"];
    $(`about-${side}`).textContent = about.filter(Boolean).join(" · ");
    draw($(`own-${side}`), [listener, screen === "rest"], () => controls(side, listener, screen === "rest"));
  }
  draw($("listeners"), [view.listeners, view.seated], () => listeners(view));
});
