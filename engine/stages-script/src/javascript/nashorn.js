// In Nashorn, a record's maps, lists and strings were Java's, and scripts call their methods.

function withMethods(object, methods) {
  for (const [name, value] of Object.entries(methods)) {
    Object.defineProperty(object, name, {value, writable: true, configurable: true});
  }
  return object;
}

const javaList = withMethods(Object.create(Array.prototype), {
  size() { return this.length; },
  isEmpty() { return this.length === 0; },
  get(at) { return this[at]; },
  set(at, item) { this[at] = item; },
  contains(item) { return this.includes(item); },
  add(...given) { return given.length > 1 ? void this.splice(given[0], 0, given[1]) : this.push(given[0]) > 0; },
  addAll(items) { this.push(...items); },
  remove(what) {
    const at = typeof what === 'number' ? what : this.indexOf(what);
    return at < 0 ? false : this.splice(at, 1)[0];
  },
  clear() { this.length = 0; },
  toArray() { return [...this]; },
});

const asJavaList = items => Object.setPrototypeOf(items, javaList);

const javaMap = withMethods({}, {
  size() { return Object.keys(this).length; },
  isEmpty() { return Object.keys(this).length === 0; },
  containsKey(name) { return Object.hasOwn(this, name); },
  get(name) { return Object.hasOwn(this, name) ? this[name] : null; },
  getOrDefault(name, otherwise) { return Object.hasOwn(this, name) ? this[name] : otherwise; },
  put(name, value) { this[name] = value; },
  putAll(other) { Object.assign(this, other); },
  remove(name) {
    const value = javaMap.get.call(this, name);
    delete this[name];
    return value;
  },
  clear() { Object.keys(this).forEach(name => delete this[name]); },
  keySet() { return asJavaList(namesOf(this)); },
  values() { return asJavaList(namesOf(this).map(name => this[name])); },
  entrySet() {
    const entry = (key, value) => ({key, value, getKey: () => key, getValue: () => value});
    return asJavaList(namesOf(this).map(name => entry(name, this[name])));
  },
});

function imitateNashorn() {
  const nullIfMissing = (target, name) => typeof name === 'symbol' || name in target ? target[name] : null;
  Object.setPrototypeOf(javaMap, new Proxy({}, {get: nullIfMissing}));
  Object.assign(prototypes, {MAP: javaMap, LIST_MAP: Object.create(javaMap), LIST: javaList});
  withMethods(String.prototype, {
    equals(other) { return this === other; },
    equalsIgnoreCase(other) { return this.toLowerCase() === other?.toLowerCase(); },
    contains(part) { return this.includes(part); },
    isEmpty() { return this.length === 0; },
    matches(pattern) { return new RegExp(`^(?:${pattern})$`).test(this); },
    replaceAll(pattern, replacement) { return this.replace(new RegExp(pattern, 'g'), replacement); },
    replaceFirst(pattern, replacement) { return this.replace(new RegExp(pattern), replacement); },
  });
  // What `for each` is rewritten to use.
  globalThis.__valuesOf = it => it?.[Symbol.iterator] ? it : namesOf(it ?? {}).map(name => it[name]);
}

