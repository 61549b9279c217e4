//! Hashes the fields of one record.

use std::collections::HashSet;

use millrace_record::{Attributes, CompactString, FieldPath, PathPattern, Record, RecordError, Value, java};

use super::digest::{write_as_java, write_as_text};
use super::{FieldHasher, InPlace, ToTarget};
use crate::processors::{GROWTH_LIMIT, OnFault, matching, too_large};

/// Hashing goes on past a field that cannot be hashed, so that an error record shows as little as it can.
pub fn hash(settings: &FieldHasher, record: &mut Record) -> Result<(), RecordError> {
    let mut faults = Vec::new();
    let separator = ending(settings.use_separator, &settings.separator);
    for InPlace { fields, algorithm } in &settings.in_place {
        for path in usable(fields, record, &mut faults)? {
            let hash = algorithm.hash(&settings.bytes_of(record.get(&path), separator));
            drop(record.set(&path, hash.into()));
        }
    }
    for ToTarget { fields, algorithm, target, header_attribute } in &settings.to_target {
        let mut paths = usable(fields, record, &mut faults)?;
        if settings.compatible && paths.len() > 1 {
            let mut listed: Vec<_> = paths.into_iter().map(|path| (path.to_string(), path)).collect();
            java::hash_order(&mut listed);
            paths = listed.into_iter().map(|(_, path)| path).collect();
        }
        if !paths.is_empty() {
            let bytes = settings.bytes_of(paths.iter().filter_map(|path| record.get(path)), separator);
            store(record, algorithm.hash(&bytes), target.as_ref(), header_attribute)?;
        }
    }
    if settings.hash_record
        && let Some(hash) = settings.hash_of_record(record)?
    {
        store(record, hash, settings.record_target.as_ref(), &settings.record_header_attribute)?;
    }
    if faults.is_empty() || settings.on_fault == OnFault::Continue {
        return Ok(());
    }
    Err(RecordError::new("HASH_01", format!("Not every field can be hashed: {}.", faults.join(", "))))
}

impl FieldHasher {
    fn bytes_of<'v>(&self, values: impl IntoIterator<Item = &'v Value>, separator: &str) -> Vec<u8> {
        let write = if self.compatible { write_as_java } else { write_as_text };
        let mut bytes = Vec::with_capacity(128);
        for value in values {
            write(value, &mut bytes);
            bytes.extend(separator.as_bytes());
        }
        bytes
    }

    /// `None` if the record has no value to hash.
    fn hash_of_record(&self, record: &Record) -> Result<Option<CompactString>, RecordError> {
        let (mut fields, mut path_bytes) = (Vec::new(), 0);
        record.value.walk(|steps, value| {
            if !value.is_null() && !value.value_type().is_container() && path_bytes <= GROWTH_LIMIT {
                let path = FieldPath::from(steps).to_string();
                path_bytes += path.len();
                fields.push((path, value));
            }
        });
        if path_bytes > GROWTH_LIMIT {
            return Err(too_large("Hashing"));
        }
        fields.iter().try_for_each(|(path, value)| refuse_file(path, value))?;
        if fields.is_empty() {
            return Ok(None);
        }
        let header = if self.include_header { record.header.attributes() } else { Attributes::new() };
        let header: Vec<_> = header.into_iter().map(|(name, text)| (name, Value::from(text))).collect();
        let attributes = header.iter().map(|(name, value)| (name.to_string(), value)).collect();
        let separator = ending(self.record_use_separator, &self.separator);
        let mut bytes = Vec::new();
        for mut entries in [fields, attributes] {
            if self.compatible {
                java::hash_order(&mut entries);
                bytes.extend(self.bytes_of(entries.into_iter().map(|(_, value)| value), separator));
            } else {
                entries.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
                for (name, value) in entries {
                    bytes.extend(self.bytes_of([&name.into(), value], separator));
                }
            }
        }
        Ok(Some(self.record_algorithm.hash(&bytes)))
    }
}

/// What follows each value.
fn ending(is_on: bool, separator: &str) -> &str {
    match (is_on, separator) {
        (false, _) => "",
        (true, "") => "\0",
        (true, separator) => separator,
    }
}

/// The matching fields that can be hashed, each once. The others are described in `faults`.
fn usable(patterns: &[PathPattern], record: &Record, faults: &mut Vec<String>) -> Result<Vec<FieldPath>, RecordError> {
    let mut paths = Vec::new();
    let mut seen = HashSet::new();
    for pattern in patterns {
        for path in matching(pattern, record)?.iter().filter(|&path| patterns.len() == 1 || seen.insert(path.clone())) {
            match record.get(path) {
                None => faults.push(format!("{path} is missing")),
                Some(Value::Null(_)) => faults.push(format!("{path} is null")),
                Some(value) if value.value_type().is_container() => {
                    faults.push(format!("{path} is a {}", value.value_type()));
                }
                Some(value) => {
                    refuse_file(path, value)?;
                    paths.push(path.clone());
                }
            }
        }
    }
    Ok(paths)
}

fn refuse_file(path: &impl std::fmt::Display, value: &Value) -> Result<(), RecordError> {
    match value {
        Value::FileRef(_) => {
            Err(RecordError::new("HASH_00", format!("{path} is a whole file, which cannot be hashed.")))
        }
        _ => Ok(()),
    }
}

fn store(
    record: &mut Record,
    hash: CompactString,
    field: Option<&FieldPath>,
    attribute: &str,
) -> Result<(), RecordError> {
    if !attribute.is_empty() {
        record.header.set_attribute(attribute, hash.clone());
    }
    if let Some(field) = field {
        record.set(field, hash.into()).map_err(|error| RecordError::new("HASH_05", format!("{error}.")))?;
    }
    Ok(())
}
