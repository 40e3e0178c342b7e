// The top of the page: one device's run as a whole, and its shapes side by side.

const stopReasons = new Map([
  ["budget", "stopped when its budget was spent"],
  ["exhausted", "tried every knob combination"],
  ["cancelled", "was interrupted"],
  ["waiting", "stopped to wait for a model's answers"],
]);

const trialCount = (shape) => shape.trials.length || (shape.evaluations ?? 0);
const hasKernel = (shape) => typeof shape.source === "string";
/** Whether its speedup is a measured ratio, and not the 1 that stands in for none. */
const isCompared = (shape) => hasKernel(shape) && isNumber(shape.baseline_us) && isNumber(shape.best_us);

function standing(shape) {
  if (shape.outdated) return "outdated";
  if (shape.certified) return "certified";
  if (shape.error) return "no winner";
  if (trialCount(shape) === 0) return "not tried";
  if (!hasKernel(shape)) return "no winner";
  return shape.unconfirmed ? "unconfirmed" : "not certified";
}

function sayInterval(shape) {
  if (!shape.improved || !isCompared(shape) || !(shape.speedup_low > 0)) return "";
  const low = sayRatio(shape.speedup_low);
  return isNumber(shape.speedup_high) ? `${low} to ${sayRatio(shape.speedup_high)}` : `at least ${low}`;
}

function sayBounds(shape) {
  return isNumber(shape.speedup_high) ? `98% interval ${sayInterval(shape)}` : sayInterval(shape);
}

function speedupFigure(shapes) {
  const mean = Math.exp(shapes.reduce((sum, shape) => sum + Math.log(shape.speedup ?? 1), 0) / shapes.length);
  const [only] = shapes;
  let label = shapes.length > 1 ? `speedup, the geometric mean of ${shapes.length} shapes` : "speedup";
  const uncompared = shapes.filter((shape) => !isCompared(shape)).length;
  if (uncompared > 0 && uncompared < shapes.length) label += `, counting ${uncompared} not measured as 1×`;
  if (shapes.some((shape) => shape.unconfirmed && shape.improved)) label = `unconfirmed ${label}`;
  if (shapes.length === 1 && sayInterval(only)) label += `; ${sayBounds(only)}`;
  return figure(shapes.some(isCompared) ? sayRatio(mean) : "–", label, "div.figure.lead");
}

function energyFigure({energy, improved}) {
  if (!isNumber(energy?.best_uj)) return null;
  const start = improved && isNumber(energy.baseline_uj) ? `${sayEnergy(energy.baseline_uj)} → ` : "";
  return figure(start + sayEnergy(energy.best_uj), "energy of one run, above idle");
}

function runFigures(run) {
  const {shapes, models} = run;
  const [only] = shapes;
  const certified = shapes.filter((shape) => shape.certified).length;
  const cost = isNumber(models?.cost_usd) ? `, $${models.cost_usd.toFixed(2)}` : "";
  return el(
    "div.figures",
    speedupFigure(shapes),
    shapes.length === 1 &&
      hasKernel(only) &&
      (only.improved && isCompared(only)
        ? figure(`${sayTime(only.baseline_us)} → ${sayTime(only.best_us)}`, "time of one run")
        : figure(sayTime(only.best_us), "time of one run")),
    shapes.length === 1 && energyFigure(only),
    shapes.length > 1
      ? figure(`${certified} of ${shapes.length}`, "shapes certified")
      : figure(
          certified ? "Certified" : only.outdated ? "Outdated" : "Not certified",
          certified
            ? `on ${sayCount(only.certificate.cases_passed, "fresh case")}`
            : only.outdated
              ? "the task has changed since"
              : "see the certificate",
        ),
    figure(
      sayCount(
        shapes.reduce((sum, shape) => sum + trialCount(shape), 0),
        "trial",
      ),
      run.time ? `the run took ${sayDuration(run.time.total_s)}` : "in the archive",
    ),
    models && figure(sayCount(models.calls, "call"), `to a model${cost}`),
  );
}

function runWarnings({warnings = []}) {
  const most = 3;
  return [
    warnings.slice(0, most).map((text) => notice(text)),
    warnings.length > most &&
      folded(sayCount(warnings.length - most, "more warning"), () =>
        warnings.slice(most).map((text) => notice(text)),
      ),
  ];
}

function runHeader(task, run) {
  const when = run.finished_at && ` · ${run.finished_at.slice(0, 16).replace("T", " ")} UTC`;
  const ending = stopReasons.has(run.stopped) && ` · the search ${stopReasons.get(run.stopped)}`;
  return el(
    "header",
    el("h1", task),
    el("p.muted", el("bdi", run.device), when, ending),
    run.error ? notice(`The run failed on this device: ${run.error}`) : runFigures(run),
    runWarnings(run),
    !hasCharts &&
      notice(
        "This report has its tables but no charts, since kf was built without Chart.js. Install ",
        code("libjs-chart.js"),
        ", build kf again, and run ",
        code("kf report"),
        ".",
      ),
  );
}

/** `views` are the {run, shape, address} of every device. */
function shapesSection(views, shown, hasDevices) {
  const most = 1.03 * extent(views.map(({shape}) => shape.speedup_high ?? shape.speedup ?? 1))[1];
  const speedupBar = ({shape}) =>
    isCompared(shape) &&
    bar(shape.speedup / most, {
      rule: 1 / most,
      isQuiet: !shape.improved || shape.unconfirmed,
      interval:
        (sayInterval(shape) && [shape.speedup_low / most, (shape.speedup_high ?? shape.speedup) / most]) ||
        null,
    });
  return having(
    el(
      "section",
      el("h2", "Shapes"),
      table(
        [
          hasDevices && ["Device", ({run}) => run.label],
          [
            "Shape",
            ({shape, address}) => having(el("a", sayShape(shape)), {href: `${address}/speedup`}),
            "tight",
          ],
          ["Speedup", ({shape}) => el("b", isCompared(shape) ? sayRatio(shape.speedup) : "–"), "number"],
          ["", speedupBar, "wide"],
          ["98% interval", ({shape}) => sayInterval(shape) || "–", "number"],
          ["Start", ({shape}) => sayTime(shape.baseline_us), "number"],
          ["Winner", ({shape}) => sayTime(hasKernel(shape) ? shape.best_us : null), "number"],
          views.some(({shape}) => shape.energy) && [
            "Energy",
            ({shape}) => sayEnergy(shape.energy?.best_uj),
            "number",
          ],
          ["Trials", ({shape}) => sayWhole(trialCount(shape)), "number"],
          ["", ({shape}) => badge(standing(shape))],
        ],
        views,
        {isMarked: (view) => view === shown},
      ),
      caption("The gap in each bar is at 1×. The rest of the page is about the marked shape."),
    ),
    {id: "shapes"},
  );
}
