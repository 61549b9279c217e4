// The objects that a script is given.

const NULL_TYPES = ['BOOLEAN', 'CHAR', 'BYTE', 'SHORT', 'INTEGER', 'LONG', 'FLOAT', 'DOUBLE', 'DATE', 'DATETIME',
  'TIME', 'ZONED_DATETIME', 'DECIMAL', 'BYTE_ARRAY', 'STRING', 'LIST', 'MAP', 'LIST_MAP'];
const nulls = Object.fromEntries(NULL_TYPES.map(type => [`NULL_${type}`, standingFor(['NULL', type], {})]));

const NO_ERROR = {errorCode: null, errorMessage: null, errorStage: null, errorStageLabel: null, errorTimestamp: 0,
  errorDataCollectorId: null, errorPipelineName: null, errorJobId: null, errorStackTrace: null};

const {parse, stringify} = JSON;
const newMap = (prototype, entries) => Object.assign(Object.create(prototype), entries);

// The batch at hand, and what the script has written for it.
let turn = 0;
let written = [];

class Stopped extends Error {}

class Missing extends Error {}

class ScriptRecord {
  #turn = turn;
  #at;
  #was;

  constructor([value, attributes, sourceId, header], at) {
    this.#at = at;
    this.#was = value;
    this.value = decode(value);
    this.attributes = Object.setPrototypeOf(attributes, prototypes.MAP);
    this.sourceId = this.trackingId = sourceId;
    Object.assign(this, header);
  }

  // A read-only view, for fields' types and attributes.
  get sdcRecord() {
    return {get: path => fieldOf(this, path), has: path => fieldOf(this, path) !== null};
  }

  // A copy of the record as it is now, or with the value that it came with.
  static snapshot(record, asItCame) {
    if (!(record instanceof ScriptRecord)) throw new TypeError('this is not a record; make one with sdc.createRecord');
    const attributes = Object.create(null);
    for (const [name, value] of Object.entries(record.attributes)) {
      if (value != null) attributes[name.toWellFormed()] = toText(value);
    }
    const copy = {id: toText(record.sourceId), value: asItCame ? record.#was : encode(record.value, 0), attributes};
    if (record.#at !== undefined && record.#turn === turn) copy.at = record.#at;
    else if (record.#at !== undefined) copy.was = record.#was;
    return copy;
  }
}
Object.assign(ScriptRecord.prototype, NO_ERROR);

const snapshot = ScriptRecord.snapshot;

function snapshotOfEvent(event) {
  const copy = snapshot(event);
  if (copy.attributes['sdc.event.type']) return copy;
  throw new TypeError('SCRIPTING_07 - only a record from sdc.createEvent is an event');
}

function tell(report) {
  host.send(stringify(report));
}

function ask(report) {
  tell(report);
  for (let line; (line = host.receive());) {
    const [order, answer] = parse(line);
    if (order === 'answer') return answer;
  }
  throw new Stopped('the run has ended');
}

function fieldOf(record, path) {
  const field = ask({field: {record: snapshot(record), path: toText(path)}});
  return field && {
    getType: () => field.type,
    getValue: () => decode(field.value),
    getAttribute: name => field.attributes[name] ?? null,
    getAttributes: () => field.attributes,
  };
}

function handOver(entity, offset, items) {
  const batch = {entity: toText(entity ?? ''), offset: offset == null ? null : toText(offset), items};
  if (!ask({batch})) throw new Stopped('the run has stopped, and the batch was not taken');
  return true;
}

class Batch {
  #items = [];
  #size = 0;

  #count(kind) { return this.#items.filter(item => kind in item).length; }
  size() { return this.#size; }
  errorCount() { return this.#count('error'); }
  eventCount() { return this.#count('event'); }
  add(records) {
    for (const record of Array.isArray(records) ? records : [records]) {
      this.#items.push({output: snapshot(record)});
      this.#size++;
    }
  }
  addError(record, reason) { this.#items.push({error: [snapshot(record), toText(reason)]}); }
  addEvent(event) { this.#items.push({event: snapshotOfEvent(event)}); }
  process(entity, offset) {
    const items = this.#items;
    this.#items = [];
    this.#size = 0;
    return handOver(entity, offset, items);
  }
}

// Each `{}` in the message takes a value, and the rest follow it.
function logger(level) {
  return (message, ...values) => {
    const text = String(message).replace(/\{\}/g, blank => values.length ? String(values.shift()) : blank);
    tell({log: [level, toText([text, ...values.map(String)].join(' '))]});
  };
}

const log = {
  trace: logger('debug'), debug: logger('debug'), info: logger('info'), warn: logger('warn'), error: logger('error'),
};

function uploaded(name) {
  const file = String(name).replace(/^\.\//, ''), source = host.upload(file) ?? host.upload(`${file}.js`);
  if (source == null) throw new Missing(file);
  return source;
}

const modules = new Map();

function require(name) {
  if (!modules.has(name)) {
    const define = host.evaluate(`(function (module, exports) {${uploaded(name)}\n})`, name), module = {exports: {}};
    modules.set(name, module);
    define.call(module.exports, module, module.exports);
  }
  return modules.get(name).exports;
}

function makeSdc(setup) {
  const header = {stageCreator: setup.stage, stagesPath: ''};
  const create = (id, attributes) => new ScriptRecord([['NULL', 'STRING'], attributes, id, header]);
  return {
    ...nulls,
    log,
    state: newMap(prototypes.MAP),
    userParams: newMap(javaMap, setup.userParams),
    pipelineParameters: () => newMap(javaMap, setup.pipelineParameters),
    isPreview: () => setup.isPreview,
    isStopped: () => host.isStopped(),
    sleep: millis => host.sleep(Number(millis)),
    createRecord: id => create(String(id), {}),
    createEvent: (type, version) => create(`event:${type}`, {
      'sdc.event.type': type,
      'sdc.event.version': String(version),
      'sdc.event.creation_timestamp': String(Date.now()),
    }),
    createMap: isListMap => newMap(isListMap ? prototypes.LIST_MAP : prototypes.MAP),
    createDecimal: text => new Decimal(text),
    getFieldNull(record, path) {
      const field = fieldOf(record, path);
      return field && (field.getValue() ?? nulls[`NULL_${field.getType()}`] ?? null);
    },
    importLock() {},
    importUnlock() {},
  };
}

const ofEvaluator = {
  output: {write: record => void written.push({output: snapshot(record)})},
  error: {write: (record, reason) => void written.push({error: [snapshot(record), toText(reason)]})},
  toEvent: event => void written.push({event: snapshotOfEvent(event)}),
};

const ofOrigin = {
  createBatch: () => new Batch(),
  commitOffset: (entity, offset) => void handOver(entity, offset, null),
};

