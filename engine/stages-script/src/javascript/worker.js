// Carries out the engine's orders.

const scripts = {};
let sdc;

function describe(error) {
  const isError = error instanceof Error;
  // With no memory left even for an error, QuickJS throws null.
  const isMemory = error === null || (error instanceof InternalError && error.message === 'out of memory');
  return {
    cause: isMemory ? 'memory' : error instanceof Missing ? 'missing' : 'script',
    place: isError ? parse(host.placeIn(toText(error.stack))) : null,
    kind: isError ? toText(error.name) : 'a thrown value',
    text: toText(isError ? error.message : error),
  };
}

// The older names are set each time, since a script may have used them for something else.
function run(field, records) {
  Object.assign(sdc, ofEvaluator, {records});
  const {output, error, state} = sdc;
  Object.assign(globalThis, {sdc, sdcFunctions: sdc, records, output, error, state, log});
  scripts[field]?.();
  host.settle();
}

function runOnOne(record) {
  try {
    run('script', [record]);
  } catch (error) {
    const failure = describe(error);
    if (failure.cause !== 'script') throw error;
    let copy;
    try {
      copy = snapshot(record);
    } catch {
      copy = snapshot(record, true);
    }
    written.push({failed: [copy, failure]});
  }
}

const orderly = {
  setup(setup) {
    if (setup.isLegacy) imitateNashorn();
    sdc = makeSdc(setup);
    const print = (...values) => log.info(values.map(String).join(' '));
    const load = name => host.evaluate(uploaded(name), name);
    Object.assign(globalThis, nulls, {print, load, require, console: {...log, log: print}});
    for (const [field, source] of setup.scripts) {
      // As a function, a script starts with fresh variables each time. The init script's are global, for all to use.
      const compiled = host.evaluate(`(function () {${source}\n})`, field);
      scripts[field] = field === 'init_script' ? () => host.evaluate(source, field) : compiled;
    }
  },

  run(field) {
    run(field, []);
  },

  process(wires, oneByOne) {
    const records = wires.map((wire, at) => new ScriptRecord(wire, at));
    if (oneByOne) records.forEach(runOnOne);
    else run('script', records);
  },

  produce(terms) {
    globalThis.sdc = Object.assign(sdc, ofOrigin, terms, {lastOffsets: newMap(javaMap, terms.lastOffsets)});
    scripts.script();
    host.settle();
  },
};

for (let line; (line = host.receive());) {
  const [order, ...terms] = parse(line);
  if (!Object.hasOwn(orderly, order)) continue;
  turn++;
  try {
    orderly[order](...terms);
    tell({done: written});
  } catch (error) {
    written = [];
    tell({failed: describe(error)});
  }
  written = [];
}
