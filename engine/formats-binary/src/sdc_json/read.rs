//! Reads SDC JSON records back, with their headers.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use bigdecimal::BigDecimal;
use indexmap::IndexMap;
use millrace_record::format::Damage;
use millrace_record::java::{ZonedPattern, parse_double};
use millrace_record::{ErrorDetails, FieldPath, Header, Map, Record, Source, Step, Type, Value};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{MARK, StoredHeader};
use crate::Content;
use crate::bounds::{MAX_DIGITS, MAX_RECORD_BYTES, MIB, check_depth, map_of, text};
use crate::reader::{Decoder, Item, PARSER_ERROR, bad};

#[derive(Deserialize)]
struct StoredRecord<'a> {
    header: StoredHeader,
    #[serde(borrow)]
    value: Option<StoredField<'a>>,
}

#[derive(Deserialize)]
struct StoredField<'a> {
    #[serde(rename = "type")]
    type_name: &'a str,
    /// Left as text until the type is known, so that no digit is lost.
    #[serde(borrow)]
    value: Option<&'a RawValue>,
    sqpath: Option<String>,
    attributes: Option<BTreeMap<String, String>>,
}

pub struct Records {
    input: BufReader<Box<dyn Content>>,
    source: Arc<Source>,
    progress: u64,
}

impl Records {
    pub fn new(content: Box<dyn Content>, source: Arc<Source>) -> Self {
        Self { input: BufReader::new(content), source, progress: 0 }
    }
}

impl Decoder for Records {
    fn next(&mut self, number: u64) -> Result<Option<Item>, String> {
        loop {
            match self.input.fill_buf().map_err(text)?.first() {
                None => return Ok(None),
                Some(b'{') => break,
                Some(&(MARK | b' ' | b'\t' | b'\r' | b'\n')) => self.input.consume(1),
                Some(_) => return Err("it holds something other than records. Check the data format".to_owned()),
            }
        }
        let mut input = serde_json::Deserializer::from_reader((&mut self.input).take(MAX_RECORD_BYTES as u64));
        let json = Box::<RawValue>::deserialize(&mut input)
            .map_err(|error| format!("a record is broken, or larger than {} MiB ({error})", MAX_RECORD_BYTES / MIB))?;
        self.progress += json.get().len() as u64 + 1;
        Ok(Some(record(json.get()).or_else(|cause| {
            let fields = Map::from_iter([("text", json.get().into())]);
            let record = Record::with_header(fields.into(), Header::new(self.source.clone(), number));
            bad(record, Damage::Malformed, PARSER_ERROR, format!("Record {} is not SDC JSON: {cause}.", number + 1))
        })))
    }

    fn progress(&self) -> u64 {
        self.progress
    }
}

fn record(json: &str) -> Result<Record, String> {
    let stored: StoredRecord = serde_json::from_str(json).map_err(text)?;
    let mut fields = Fields::default();
    let value = stored.value.map_or(Ok(Value::NULL), |root| fields.value(root))?;
    let mut record = Record::with_header(value, header(stored.header));
    for (path, attributes) in fields.attributes {
        attributes.into_iter().for_each(|(name, value)| _ = record.set_field_attribute(&path, &name, value));
    }
    Ok(record)
}

fn header(stored: StoredHeader) -> Header {
    let id = stored.source_id.unwrap_or_default();
    let numbered = id.rsplit_once("::").and_then(|(name, position)| Some((name, position.parse().ok()?)));
    let (name, position) = numbered.unwrap_or((&id, 0));
    let mut source =
        Source { name: name.into(), creator: stored.stage_creator.unwrap_or_default(), ..Source::default() };
    for (name, value) in stored.values.into_iter().filter(|(_, value)| !value.is_null()) {
        source.attributes.push_new(name.into(), value.as_str().map_or_else(|| value.to_string().into(), Into::into));
    }
    let mut header = Header::new(Arc::new(source), position);
    if let Some(path) = stored.stages_path.filter(|path| !path.is_empty()) {
        header.pass_through(&path);
    }
    if let Some(code) = stored.error_code {
        header.set_error(ErrorDetails {
            code,
            message: stored.error_message.unwrap_or_default(),
            stage: stored.error_stage.unwrap_or_default(),
            stage_label: stored.error_stage_label.unwrap_or_default(),
            engine_id: stored.error_data_collector_id.unwrap_or_default(),
            pipeline: stored.error_pipeline_name.unwrap_or_default(),
            job_id: stored.error_job_id,
            job_name: stored.error_job_name,
            time: stored.error_timestamp,
        });
    }
    header
}

#[derive(Default)]
struct Fields {
    steps: Vec<Step>,
    attributes: Vec<(FieldPath, BTreeMap<String, String>)>,
}

impl Fields {
    fn value(&mut self, field: StoredField) -> Result<Value, String> {
        check_depth(self.steps.len())?;
        let kind = Type::from_name(field.type_name).ok_or_else(|| format!("`{}` is no type", field.type_name))?;
        self.attributes.extend(field.attributes.map(|attributes| (self.steps.as_slice().into(), attributes)));
        // A file's content must not be able to point at other files.
        let Some(json) = field.value.filter(|_| kind != Type::FileRef).map(RawValue::get) else {
            return Ok(Value::Null(kind));
        };
        let list = || serde_json::from_str::<Vec<StoredField>>(json).map_err(text);
        match kind {
            Type::List => {
                let items = list()?.into_iter().enumerate().map(|(at, item)| self.child(Step::Index(at), item));
                items.collect::<Result<_, _>>().map(Value::List)
            }
            Type::ListMap => {
                let named = list()?.into_iter().map(|item| Ok((name_in(item.sqpath.as_deref())?, item)));
                self.map(named.collect::<Result<Vec<_>, String>>()?).map(Value::ListMap)
            }
            Type::Map => self.map(serde_json::from_str::<IndexMap<_, _>>(json).map_err(text)?).map(Value::Map),
            _ => {
                let plain = serde_json::from_str(json).unwrap_or_else(|_| json.to_owned());
                scalar(kind, plain).ok_or_else(|| format!("{} is not a {kind}", FieldPath::from(&self.steps[..])))
            }
        }
    }

    fn map<'a>(&mut self, entries: impl IntoIterator<Item = (String, StoredField<'a>)>) -> Result<Map, String> {
        let read = |(name, field): (String, _)| Ok((name.as_str().into(), self.child(Step::Key(name.into()), field)?));
        entries.into_iter().map(read).collect::<Result<_, String>>().map(map_of)
    }

    fn child(&mut self, step: Step, field: StoredField) -> Result<Value, String> {
        self.steps.push(step);
        let value = self.value(field)?;
        self.steps.pop();
        Ok(value)
    }
}

fn name_in(path: Option<&str>) -> Result<String, String> {
    let path = FieldPath::parse(path.ok_or("a field of a LIST_MAP has no sqpath")?).map_err(text)?;
    Ok(if let Some(Step::Key(name)) = path.steps().last() { name.to_string() } else { String::new() })
}

fn scalar(kind: Type, text: String) -> Option<Value> {
    Some(match kind {
        Type::Boolean => Value::Boolean(text.parse().ok()?),
        Type::Char => Value::Char(text.parse().ok()?),
        Type::Byte => Value::Byte(text.parse().ok()?),
        Type::Short => Value::Short(text.parse().ok()?),
        Type::Integer => Value::Integer(text.parse().ok()?),
        Type::Long => Value::Long(text.parse().ok()?),
        Type::Float => Value::Float(text.parse().ok()?),
        Type::Double => Value::Double(parse_double(&text)?),
        Type::Decimal => {
            let number: BigDecimal = Some(text).filter(|text| text.len() <= MAX_DIGITS)?.parse().ok()?;
            (number.fractional_digit_count().unsigned_abs() <= MAX_DIGITS as u64).then_some(number)?.into()
        }
        Type::ByteArray => Value::ByteArray(BASE64_STANDARD.decode(text).ok()?),
        Type::Date => Value::Date(text.parse().ok()?),
        Type::Time => Value::Time(text.parse().ok()?),
        Type::DateTime => Value::DateTime(text.parse().ok()?),
        Type::ZonedDateTime => ZonedPattern::ISO_ZONED.parse(&text).ok()?.into(),
        _ => text.into(),
    })
}
