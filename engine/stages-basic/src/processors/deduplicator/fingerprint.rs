//! The 128 bits that stand for a record. They are kept on disk, so what goes into them must not change.

use millrace_record::{FieldPath, PathPattern, Record, RecordError, Value, java};
use sha2::{Digest, Sha256};

use crate::processors::matching;

pub type Fingerprint = [u8; 16];

pub struct Fingerprinter {
    /// `None` for the whole record.
    pub fields: Option<Vec<PathPattern>>,
    pub lenient: bool,
}

impl Fingerprinter {
    pub fn of(&self, record: &Record) -> Result<Fingerprint, RecordError> {
        let mut hasher = Sha256::new();
        match &self.fields {
            None if !self.lenient => exact(&record.value, &mut hasher)?,
            None => {
                for (_, field) in sorted(&record.paths(), record)? {
                    bare(field, &mut hasher)?;
                }
            }
            Some(patterns) => {
                for pattern in patterns {
                    for (path, field) in sorted(&matching(pattern, record)?, record)? {
                        if self.lenient {
                            bare(field, &mut hasher)?;
                            hasher.update([0]);
                        } else {
                            delimited(path.as_bytes(), &mut hasher);
                            exact(field, &mut hasher)?;
                        }
                    }
                }
            }
        }
        let digest = hasher.finalize();
        Ok(std::array::from_fn(|at| digest[at]))
    }
}

fn sorted<'r>(paths: &[FieldPath], record: &'r Record) -> Result<Vec<(String, &'r Value)>, RecordError> {
    let field = |path: &FieldPath| match record.get(path) {
        Some(field) => Ok((path.to_string(), field)),
        None => Err(RecordError::new("DEDUP_04", format!("The record has no field {path} to compare."))),
    };
    let mut fields = paths.iter().map(field).collect::<Result<Vec<_>, _>>()?;
    fields.sort_by(|(left, _), (right, _)| left.cmp(right));
    Ok(fields)
}

/// Feeds bytes that no different value gives.
fn exact(value: &Value, hasher: &mut Sha256) -> Result<(), RecordError> {
    match value {
        Value::Null(_) => hasher.update("null:"),
        Value::Map(map) | Value::ListMap(map) => {
            let mut entries: Vec<_> = map.iter().collect();
            entries.sort_by_key(|(name, _)| *name);
            hasher.update("map:");
            hasher.update((entries.len() as u64).to_le_bytes());
            for (name, field) in entries {
                delimited(name.as_bytes(), hasher);
                exact(field, hasher)?;
            }
        }
        _ => {
            hasher.update(value.value_type().name());
            hasher.update(":");
            match value {
                Value::List(items) => {
                    hasher.update((items.len() as u64).to_le_bytes());
                    items.iter().try_for_each(|item| exact(item, hasher))?;
                }
                Value::String(text) => delimited(text.as_bytes(), hasher),
                Value::ByteArray(bytes) => delimited(bytes, hasher),
                Value::Char(letter) => hasher.update(u32::from(*letter).to_le_bytes()),
                Value::Decimal(number) => delimited(java::decimal_text(number).as_bytes(), hasher),
                Value::ZonedDateTime(zoned) => delimited(java::zoned_text(zoned).as_bytes(), hasher),
                fixed_width => bare(fixed_width, hasher)?,
            }
        }
    }
    Ok(())
}

fn delimited(bytes: &[u8], hasher: &mut Sha256) {
    hasher.update((bytes.len() as u64).to_le_bytes());
    hasher.update(bytes);
}

/// Feeds the bytes that Data Collector does, with no type and no length.
fn bare(value: &Value, hasher: &mut Sha256) -> Result<(), RecordError> {
    match value {
        Value::Null(_) => hasher.update([1]),
        Value::Boolean(boolean) => hasher.update([u8::from(*boolean)]),
        Value::Char(letter) => {
            letter.encode_utf16(&mut [0; 2]).iter().for_each(|unit| hasher.update(unit.to_le_bytes()))
        }
        Value::Byte(number) => hasher.update(number.to_le_bytes()),
        Value::Short(number) => hasher.update(number.to_le_bytes()),
        Value::Integer(number) => hasher.update(number.to_le_bytes()),
        Value::Long(number) | Value::Date(number) | Value::Time(number) | Value::DateTime(number) => {
            hasher.update(number.to_le_bytes());
        }
        Value::Float(number) => hasher.update(number.to_le_bytes()),
        Value::Double(number) => hasher.update(number.to_le_bytes()),
        Value::Decimal(number) => hasher.update(java::decimal_text(number).as_bytes()),
        Value::String(text) => hasher.update(text.as_bytes()),
        Value::ByteArray(bytes) => hasher.update(bytes),
        Value::ZonedDateTime(_) | Value::Map(_) | Value::List(_) | Value::ListMap(_) => {}
        Value::FileRef(_) => {
            return Err(RecordError::new("DEDUP_04", "A whole file cannot be compared. List the fields to compare."));
        }
    }
    Ok(())
}
