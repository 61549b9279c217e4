//! Moves fields within a record, together with their attributes.

use std::mem::{replace, take};

use millrace_record::{FieldAttribute, FieldPath, Map, Record, SetError, Step, Value};

/// Takes a field's value and leaves a null in its place, so that no other path changes its meaning.
pub fn lift(record: &mut Record, path: &FieldPath) -> Option<Value> {
    record.get_mut(path).map(|value| replace(value, Value::NULL))
}

/// Undoes [`lift`].
pub fn put_back(record: &mut Record, path: &FieldPath, value: Value) {
    if let Some(place) = record.get_mut(path) {
        *place = value;
    }
}

/// Moves a field, replacing whatever is at `to`. If that fails, the record is unchanged.
pub fn relocate(record: &mut Record, from: &FieldPath, to: &FieldPath) -> Result<(), SetError> {
    if record.get(from).zip(record.get(to)).is_some_and(|(from, to)| std::ptr::eq(from, to)) {
        return Ok(());
    }
    let attributes = record.attributes_within(from);
    let Some(value) = lift(record, from) else { return Ok(()) };
    if let Err(error) = record.set(to, Value::NULL) {
        put_back(record, from, value);
        return Err(error);
    }
    put_back(record, to, value);
    record.attach(to, &attributes);
    if !from.starts_with(to) {
        record.remove(from);
    }
    Ok(())
}

/// Sets these entries in the map at `target`. Then removes `source`, unless one of them has taken its place.
pub fn pour(
    record: &mut Record,
    entries: Map,
    attributes: &[FieldAttribute],
    target: &FieldPath,
    mut source: Option<&FieldPath>,
) {
    for name in entries.keys() {
        if record.get(target).and_then(Value::as_map).is_some_and(|map| map.get(name).is_some()) {
            let replaced = target.child(Step::Key(name.clone()));
            source = source.filter(|source| !source.starts_with(&replaced));
            // This drops the old field's attributes.
            drop(record.set(&replaced, Value::NULL));
        }
    }
    if let Some(map) = record.get_mut(target).and_then(Value::as_map_mut) {
        *map = take(map).into_iter().chain(entries).collect();
    }
    record.attach(target, attributes);
    if let Some(source) = source {
        record.remove(source);
    }
}
