// Values, as the engine writes them and as a script sees them.

const MAX_DEPTH = 100;

// What the script's maps and lists inherit. A list-map is told from a map by this alone.
const prototypes = {MAP: Object.prototype, LIST_MAP: {}, LIST: Array.prototype};

// An object puts names such as "2024" first, so the order of a map that has any is kept apart.
const orders = new WeakMap();

// What goes back as it came: typed nulls, decimals and files.
const verbatim = new WeakMap();

// The time and the wire form that each zoned date came with.
const zones = new WeakMap();

function standingFor(wire, object) {
  verbatim.set(object, wire);
  return Object.freeze(object);
}

// It keeps every digit, and turns into a number in arithmetic.
class Decimal {
  constructor(text) {
    standingFor(['DECIMAL', String(text)], this);
  }
  toString() { return verbatim.get(this)[1]; }
  valueOf() { return Number(this.toString()); }
  toJSON() { return this.valueOf(); }
  doubleValue() { return this.valueOf(); }
  toFixed(digits) { return this.valueOf().toFixed(digits); }
}

function decodeMap(wire) {
  const map = Object.create(prototypes[wire[0]]);
  let hasNumbers = false;
  for (let at = 1; at < wire.length; at += 2) {
    const name = wire[at], item = wire[at + 1], value = typeof item === 'object' ? decode(item) : item;
    if (name === '__proto__') {
      Object.defineProperty(map, name, {value, writable: true, enumerable: true, configurable: true});
    } else {
      map[name] = value;
    }
    hasNumbers ||= name < ':';
  }
  if (hasNumbers) orders.set(map, wire.filter((_, at) => at % 2));
  return map;
}

function decode(wire) {
  if (typeof wire !== 'object') return wire;
  const text = wire[1];
  switch (wire[0]) {
    case 'MAP': case 'LIST_MAP': return decodeMap(wire);
    case 'LIST': return Object.setPrototypeOf(wire.slice(1).map(decode), prototypes.LIST);
    case 'NULL': return null;
    case 'CHAR': return text;
    case 'BYTE': case 'SHORT': case 'FLOAT': case 'DOUBLE': return Number(text);
    case 'LONG': return Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text);
    case 'DECIMAL': return new Decimal(text);
    case 'BYTE_ARRAY': return Uint8Array.fromBase64(text);
    case 'DATE': case 'TIME': case 'DATETIME': {
      const date = new Date(Number(text));
      return Number.isNaN(date.getTime()) ? standingFor(wire, {}) : date;
    }
    case 'ZONED_DATETIME': {
      const date = new Date(wire[2]);
      zones.set(date, wire);
      return date;
    }
    default: return standingFor(wire, {});
  }
}

function toText(value) {
  return String(value).toWellFormed();
}

function namesOf(map) {
  const names = Object.keys(map), order = orders.get(map);
  return order ? [...new Set([...order.filter(name => Object.hasOwn(map, name)), ...names])] : names;
}

function encode(value, depth) {
  switch (typeof value) {
    case 'string': return value.toWellFormed();
    case 'boolean': return value;
    case 'undefined': return null;
    case 'bigint': return ['LONG', String(value)];
    case 'number':
      if (Object.is(value, -0)) return 0;
      return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : ['FRACTION', String(value)];
    case 'object': return value === null ? null : encodeObject(value, depth + 1);
    default: throw new TypeError(`a field cannot hold a ${typeof value}`);
  }
}

function encodeObject(value, depth) {
  if (depth > MAX_DEPTH) throw new RangeError(`the record holds itself, or is nested more than ${MAX_DEPTH} deep`);
  if (verbatim.has(value)) return verbatim.get(value);
  if (Array.isArray(value) || value instanceof Set) return ['LIST', ...Array.from(value, item => encode(item, depth))];
  if (value instanceof Date) {
    const zoned = zones.get(value);
    if (!zoned) return ['DATETIME', String(value.getTime())];
    return zoned[2] === value.getTime() ? zoned : ['ZONED_DATETIME', value.toISOString()];
  }
  if (ArrayBuffer.isView(value) && value.BYTES_PER_ELEMENT === 1) {
    return ['BYTE_ARRAY', new Uint8Array(value).toBase64()];
  }
  if (value instanceof String || value instanceof Number || value instanceof Boolean) {
    return encode(value.valueOf(), depth);
  }
  const wire = [Object.getPrototypeOf(value) === prototypes.LIST_MAP ? 'LIST_MAP' : 'MAP'];
  if (value instanceof Map) {
    for (const [name, item] of value) wire.push(toText(name), encode(item, depth));
  } else {
    for (const name of namesOf(value)) wire.push(name.toWellFormed(), encode(value[name], depth));
  }
  return wire;
}

