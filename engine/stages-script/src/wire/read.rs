//! Records, as a worker gives them.

use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use millrace_record::java::{self, ZonedPattern};
use millrace_record::{BigDecimal, FieldPath, Header, Record, RecordError, Source, Type, Value};
use millrace_stage::{Json, Settings, json};
use serde::Deserialize;
use serde_json::Number;
use serde_json::value::RawValue;

use super::WireValue;
use crate::program::{Language, Program};

/// A record as it was when the script wrote it.
#[derive(Debug, Deserialize)]
pub struct Written {
    /// Its place in the batch at hand, unless the script made it or kept it from an earlier one.
    at: Option<usize>,
    /// For one from an earlier batch, the value that it came with.
    was: Option<Box<RawValue>>,
    id: String,
    value: Box<RawValue>,
    attributes: Settings,
}

pub struct Reader<'a> {
    pub program: &'a Program,
    /// What the script was given.
    pub batch: &'a [Record],
}

impl Reader<'_> {
    /// If the value is none that a record can hold, the record has the one that it came with.
    pub fn record(&self, written: &Written) -> (Record, Option<RecordError>) {
        let original = written.at.and_then(|at| self.batch.get(at));
        let kept = written.was.as_ref().and_then(|was| self.parse(was, None).ok());
        let old = original.map(|record| &record.value).or(kept.as_ref());
        let (value, fault) = match self.parse(&written.value, old) {
            Ok(value) => (value, None),
            Err(reason) => {
                let message = self.program.journal.tidy(&format!("Script error while processing record: {reason}"));
                (old.cloned().unwrap_or(Value::NULL), Some(RecordError::new("SCRIPTING_05", message)))
            }
        };
        let mut header = original.map_or_else(|| self.header(&written.id), |record| record.header.clone());
        set_attributes(&mut header, &written.attributes);
        let mut record = Record::with_header(value, header);
        if let Some(original) = original.filter(|record| record.has_field_attributes()) {
            let root = FieldPath::default();
            record.attach(&root, &original.attributes_within(&root));
        }
        (record, fault)
    }

    /// Answers a script's question about one field, with null if there is none.
    pub fn field(&self, written: &Written, path: &str) -> Json {
        let (record, _) = self.record(written);
        let describe = |path: FieldPath| {
            let value = record.get(&path)?;
            let attributes: Settings =
                record.field_attributes(&path).map(|(name, it)| (name.into(), it.into())).collect();
            Some(json!({"type": value.value_type().name(), "value": WireValue(value), "attributes": attributes}))
        };
        FieldPath::parse(path).ok().and_then(describe).unwrap_or_default()
    }

    fn header(&self, id: &str) -> Header {
        let placed = id.rsplit_once("::").and_then(|(name, position)| Some((name, position.parse().ok()?)));
        let (name, position) = placed.unwrap_or((id, 0));
        let creator = self.program.context.stage_id.clone();
        Header::new(Arc::new(Source { name: name.to_owned(), creator, ..Source::default() }), position)
    }

    fn parse(&self, wire: &RawValue, old: Option<&Value>) -> Result<Value, String> {
        self.value(&serde_json::from_str(wire.get()).map_err(|error| error.to_string())?, old)
    }

    /// `old` is what was at this place.
    fn value(&self, wire: &Json, old: Option<&Value>) -> Result<Value, String> {
        let old_type = old.map(Value::value_type);
        Ok(match wire {
            Json::Null => Value::Null(old_type.unwrap_or(Type::String)),
            Json::Bool(flag) => Value::Boolean(*flag),
            Json::Number(number) => self.number(number, old_type),
            Json::String(text) if old_type == Some(Type::Char) => {
                text.parse().map_or_else(|_| text.as_str().into(), Value::Char)
            }
            Json::String(text) => text.as_str().into(),
            Json::Array(parts) => match parts.split_first() {
                Some((Json::String(tag), parts)) => self.tagged(tag, parts, old)?,
                _ => return Err("a value has no type".to_owned()),
            },
            Json::Object(_) => return Err("a value has no type".to_owned()),
        })
    }

    fn number(&self, number: &Number, old_type: Option<Type>) -> Value {
        let is_fraction = matches!(old_type, Some(Type::Float | Type::Double));
        // JavaScript cannot tell 2 from 2.0.
        if let Some(whole) = number.as_i64().filter(|_| !(is_fraction && self.program.language == Language::JavaScript))
        {
            let as_before = match old_type {
                Some(Type::Byte) => whole.try_into().ok().map(Value::Byte),
                Some(Type::Short) => whole.try_into().ok().map(Value::Short),
                Some(Type::Long) => Some(Value::Long(whole)),
                _ => None,
            };
            return as_before.unwrap_or_else(|| whole.try_into().map_or(Value::Long(whole), Value::Integer));
        }
        fraction(number.as_f64().unwrap_or(f64::NAN), old_type)
    }

    fn tagged(&self, tag: &str, parts: &[Json], old: Option<&Value>) -> Result<Value, String> {
        let entry = |pair: &[Json]| {
            let name = pair[0].as_str().ok_or("a field's name is not text")?;
            Ok::<_, String>((name.to_owned(), self.value(&pair[1], old.and_then(|old| old.as_map()?.get(name)))?))
        };
        let entries = || parts.chunks_exact(2).map(entry).collect::<Result<_, _>>();
        match tag {
            "MAP" => entries().map(Value::Map),
            "LIST_MAP" => entries().map(Value::ListMap),
            "LIST" => {
                let old_item = |at| if let Some(Value::List(items)) = old { items.as_slice().get(at) } else { None };
                let items = parts.iter().enumerate().map(|(at, item)| self.value(item, old_item(at)));
                items.collect::<Result<_, _>>().map(Value::List)
            }
            _ => {
                let text = parts.first().and_then(Json::as_str).unwrap_or_default();
                self.scalar(tag, text, old.map(Value::value_type))
                    .ok_or_else(|| format!("a {tag} field cannot hold {text}"))
            }
        }
    }

    fn scalar(&self, tag: &str, text: &str, old_type: Option<Type>) -> Option<Value> {
        Some(match (tag, old_type) {
            ("NULL", _) => Value::Null(Type::from_name(text)?),
            ("CHAR", _) => Value::Char(text.parse().ok()?),
            ("BYTE", _) => Value::Byte(text.parse().ok()?),
            ("SHORT", _) => Value::Short(text.parse().ok()?),
            ("INTEGER", _) => Value::Integer(text.parse().ok()?),
            ("LONG", _) => {
                text.parse().map(Value::Long).or_else(|_| text.parse::<BigDecimal>().map(Value::from)).ok()?
            }
            ("FLOAT", _) => Value::Float(text.parse().ok()?),
            ("DOUBLE", _) => Value::Double(text.parse().ok()?),
            // What JSON has no number for.
            ("FRACTION", _) => fraction(text.parse().ok()?, old_type),
            ("DECIMAL", _) => text.parse::<BigDecimal>().ok()?.into(),
            ("BYTE_ARRAY", _) => Value::ByteArray(STANDARD.decode(text).ok()?),
            ("DATE", _) | ("DATETIME", Some(Type::Date)) => Value::Date(text.parse().ok()?),
            ("TIME", _) | ("DATETIME", Some(Type::Time)) => Value::Time(text.parse().ok()?),
            ("DATETIME", _) => Value::DateTime(text.parse().ok()?),
            ("ZONED_DATETIME", _) => ZonedPattern::ISO_ZONED.parse(text).ok()?.into(),
            ("FILE_REF", _) => {
                self.program.context.bounds.check(Path::new(text)).ok()?;
                Value::FileRef(Path::new(text).into())
            }
            _ => return None,
        })
    }
}

/// A FLOAT stays one for as long as that loses no digit.
fn fraction(number: f64, old_type: Option<Type>) -> Value {
    let narrow = number as f32;
    let fits = || !number.is_finite() || java::parse_double(&java::float_text(narrow)) == Some(number);
    if old_type == Some(Type::Float) && fits() { Value::Float(narrow) } else { Value::Double(number) }
}

/// Touches only those that have changed, since the others are shared between records.
fn set_attributes(header: &mut Header, wanted: &Settings) {
    for name in header.attributes().keys().filter(|name| !wanted.contains_key(name.as_str())) {
        header.remove_attribute(name);
    }
    for (name, value) in wanted.iter().filter_map(|(name, value)| Some((name, value.as_str()?))) {
        if header.attribute(name).as_deref() != Some(value) {
            header.set_attribute(name, value);
        }
    }
}
