// The operator's page for a study of calls.

import { DOING, operate, order, table } from "./operator.js";
import { $, clock, draw, el } from "./page.js";

const FIGURES = [
  ["Loss %", "loss_pct", 1], ["Late %", "late_pct", 1], ["Delay ms", "delay_ms", 0], ["Jitter ms", "jitter_ms", 1],
  ["Mouth to ear ms", "mouth_to_ear_ms", 0], ["Of it, booths", "booth_ms", 0], ["E-model MOS", "mos", 2], ["Listener's rating", "rating", 0],
];

function now({ pair, slot, paused, resting, phase }) {
  if (!pair) return [el("h2", {}, "Nobody is seated"), el("p", {}, "Calibrate each booth once, then seat a pair from the list below.")];
  const leave = order("End the sitting", { do: "seat", pair: null }, { disabled: Boolean(phase) });
  if (!slot) return [el("div", { class: "bar" }, el("h2", {}, `Pair ${pair} has finished this round`), leave)];
  const state = phase ? DOING[phase] : paused ? "Paused" : resting ? "Break" : "Between calls";
  return [
    el("div", { class: "bar" },
      el("div", {},
        el("small", {}, `${slot.practice ? "Practice call" : "Call"} ${slot.number} of ${slot.total} · ${slot.name}`),
        el("h2", {}, "Condition: ", slot.profile),
        el("p", {}, slot.about)),
      el("span", { class: `pill ${phase ?? ""}` }, state, " ", el("span", { id: "clock" }))),
    el("div", { class: "row" },
      paused || resting ? order("Carry on", { do: "resume" }, { class: "main" }) : order("Pause", { do: "pause" }),
      order("Stop and repeat", { do: "repeat", target: slot.name }, { disabled: !phase }),
      order("Skip this call", { do: "skip", target: slot.name }),
      leave),
  ];
}

function levels(side) {
  const meter = (name, id) =>
    el("label", { class: "level" }, name, el("meter", { id: `${id}-${side}`, min: -60, max: 0, high: -3, optimum: -20 }));
  return [meter("Microphone", "mic"), meter("Earphones", "ear")];
}

function last(call) {
  if (!call) return [el("h2", {}, "Last call"), el("p", {}, "Its measured values will show here.")];
  const rows = call.ways.map((way, index) => [["A to B", "B to A"][index], ...FIGURES.map(([, key, digits]) => way[key]?.toFixed(digits) ?? "–")]);
  return [
    el("div", { class: "bar" },
      el("h2", {}, "Last call: ", call.profile),
      call.rejected ? el("span", { class: "note" }, "Set aside") : order("Set aside and repeat", { do: "repeat", target: call.id })),
    call.warnings.map((text) => el("p", { class: "note" }, text)),
    table(["Direction", ...FIGURES.map(([name]) => name)], rows),
  ];
}

function pairs(listed, seated, busy) {
  const rows = listed.map(({ pair, codes, total, left, withdrawn }) => [
    `Pair ${pair}`,
    el("span", { class: "code" }, codes.map((code) => code ?? "–").join("  ")),
    withdrawn ? "Withdrawn" : el("progress", { max: total, value: total - left }),
    withdrawn ? "" : `${total - left} of ${total}`,
    left > 0 ? order(pair === seated ? "Seat anew" : "Seat", { do: "seat", pair }, { disabled: busy, "aria-label": `Seat pair ${pair}` }) : "",
  ]);
  return [el("h2", {}, "Pairs"), table(["", "Codes in booths A and B", "Progress", "Calls", ""], rows)];
}

function render(view) {
  const { pair, slot, paused, phase } = view;
  $("progress").textContent = pair ? `Pair ${pair} · round ${view.round} of ${view.rounds}` : "";
  $("about").textContent = `Operator · ${view.backend === "sim" ? "simulated phones and link" : "Linphone and Asterisk"}`;
  const state = { pair, slot, paused, phase, resting: view.rest_s > 0 };
  draw($("now"), state, () => now(state));
  const seconds = phase === "call" ? view.seconds : view.rest_s;
  if ($("clock")) $("clock").textContent = seconds ? clock(seconds) : "";
  for (const { side, code } of view.booths) {
    const { loop_ms, mic_dbov, ear_dbov } = view.meters[side];
    draw($(`own-${side}`), side, () => levels(side));
    $(`about-${side}`).textContent = [code ?? "No subject yet", loop_ms && `${loop_ms} ms there and back`].filter(Boolean).join(" · ");
    $(`mic-${side}`).value = mic_dbov;
    $(`ear-${side}`).value = ear_dbov;
  }
  draw($("last"), view.last, () => last(view.last));
  draw($("pairs"), [view.pairs, pair, Boolean(phase)], () => pairs(view.pairs, pair, Boolean(phase)));
}

operate(render);
