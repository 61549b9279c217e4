//! A record that a test has written down, from which to make one, or with which to compare one.

use indexmap::IndexMap;
use millrace_model::scalar_text;
use millrace_model::testing::suggestion;
use millrace_record::{FieldPath, Header, Map, Preview, Record, Step, Type, Value};
use millrace_stage::{Json, Settings};
use serde::Deserialize;

use super::notation::{self, ANY, ATTRIBUTES, FIELD_ATTRIBUTES};

pub struct Sketch {
    pub shape: Shape,
    pub attributes: IndexMap<String, String>,
    pub field_attributes: Vec<(FieldPath, String, String)>,
    /// As it was written.
    pub written: Json,
}

pub struct Shape {
    pub form: Form,
    /// If the test gives it.
    pub of_type: Option<Type>,
    pub written: Json,
}

pub enum Form {
    Any,
    Scalar(Value),
    List(Vec<Shape>),
    Map(IndexMap<String, Shape>),
}

impl Sketch {
    pub fn read(written: &Json) -> Result<Self, String> {
        let mut body = written.clone();
        let mut take = |key| body.as_object_mut().and_then(|members| members.shift_remove(key));
        let attributes = texts(take(ATTRIBUTES), ATTRIBUTES)?;
        let mut field_attributes = Vec::new();
        for (path, of_field) in members(take(FIELD_ATTRIBUTES), FIELD_ATTRIBUTES)? {
            let path = FieldPath::parse(&path).map_err(|error| error.to_string())?;
            let of_field = texts(Some(of_field), FIELD_ATTRIBUTES)?;
            field_attributes.extend(of_field.into_iter().map(|(name, text)| (path.clone(), name, text)));
        }
        let shape = Shape::read(&body, &FieldPath::default())?;
        Ok(Self { shape, attributes, field_attributes, written: written.clone() })
    }

    /// The error tells which one is at fault.
    pub fn read_all(written: &[Json]) -> Result<Vec<Self>, String> {
        let read = |(at, record)| Self::read(record).map_err(|fault| format!("record {}, {fault}", at + 1));
        written.iter().enumerate().map(read).collect()
    }

    pub fn record(&self, header: Header) -> Result<Record, String> {
        let mut record = Record::with_header(self.shape.value()?, header);
        self.mark(&mut record);
        Ok(record)
    }

    /// Gives a record the sketch's attributes.
    pub fn mark(&self, record: &mut Record) {
        self.attributes.iter().for_each(|(name, text)| record.header.set_attribute(name, text));
        for (path, name, text) in &self.field_attributes {
            record.set_field_attribute(path, name, text);
        }
    }
}

impl Shape {
    fn read(written: &Json, path: &FieldPath) -> Result<Self, String> {
        let at = |fault: String| format!("{}: {fault}", if path.is_root() { "/".to_owned() } else { path.to_string() });
        let (of_type, body) = untagged(written).map_err(at)?;
        let form = match (of_type, body) {
            (None, Json::String(text)) if text == ANY => Form::Any,
            (None | Some(Type::List), Json::Array(items)) => {
                let item = |(index, item)| Self::read(item, &path.child(Step::Index(index)));
                Form::List(items.iter().enumerate().map(item).collect::<Result<_, _>>()?)
            }
            (None | Some(Type::Map | Type::ListMap), Json::Object(fields)) => {
                let field = |(name, field): (&String, _)| {
                    let name = name.strip_prefix('$').unwrap_or(name);
                    Self::read(field, &path.child(Step::Key(name.into()))).map(|shape| (name.to_owned(), shape))
                };
                Form::Map(fields.iter().map(field).collect::<Result<_, _>>()?)
            }
            _ => Form::Scalar(scalar(of_type, body).map_err(at)?),
        };
        Ok(Self { form, of_type, written: written.clone() })
    }

    pub fn value(&self) -> Result<Value, String> {
        Ok(match &self.form {
            Form::Any => return Err(format!("`{ANY}` can be expected, but no record can be made of it.")),
            Form::Scalar(value) => value.clone(),
            Form::List(items) => Value::List(items.iter().map(Self::value).collect::<Result<_, _>>()?),
            Form::Map(fields) => {
                let fields = fields.iter().map(|(name, field)| field.value().map(|value| (name.as_str(), value)));
                let map: Map = fields.collect::<Result<_, _>>()?;
                if self.of_type == Some(Type::ListMap) { Value::ListMap(map) } else { Value::Map(map) }
            }
        })
    }
}

/// Takes `{$type: value}` apart.
fn untagged(written: &Json) -> Result<(Option<Type>, &Json), String> {
    let Json::Object(members) = written else { return Ok((None, written)) };
    let Some((name, body)) = members.iter().find(|(name, _)| name.starts_with('$') && !name.starts_with("$$")) else {
        return Ok((None, written));
    };
    match Type::from_name(&name[1..].to_uppercase()) {
        Some(Type::FileRef) => Err("a whole file cannot be part of a test.".to_owned()),
        Some(of_type) if members.len() == 1 => Ok((Some(of_type), body)),
        Some(_) => Err(format!("`{name}` gives the type of a value, so no field can stand beside it.")),
        None => {
            let tags: Vec<_> = Type::ALL.iter().copied().map(notation::tag).collect();
            let meant = suggestion(name, tags.iter().map(String::as_str).chain([ATTRIBUTES, FIELD_ATTRIBUTES]));
            Err(format!("`{name}` is not a type.{meant} A field of that name is written `${name}`."))
        }
    }
}

fn scalar(of_type: Option<Type>, body: &Json) -> Result<Value, String> {
    let value = match (of_type, body) {
        (Some(Type::Date | Type::Time | Type::DateTime), Json::String(text)) => notation::millis(text)
            .ok_or_else(|| format!("`{text}` is not a time such as 2026-03-02T09:14:00Z."))?
            .into(),
        (Some(Type::Decimal), Json::Number(number)) if number.is_f64() => {
            return Err("put a decimal in quotes, or YAML changes its digits.".to_owned());
        }
        _ => body.clone(),
    };
    let types = of_type.iter().map(|of_type| (FieldPath::default().to_string(), of_type.to_string())).collect();
    let shown = Preview { value, types, attributes: IndexMap::new(), field_attributes: IndexMap::new() };
    Record::from_preview(&shown, Header::default()).map(|record| record.value).map_err(|misfit| misfit.reason)
}

fn members(written: Option<Json>, key: &str) -> Result<Settings, String> {
    written.map_or(Ok(Settings::new()), Settings::deserialize).map_err(|_| format!("`{key}` takes a map."))
}

fn texts(written: Option<Json>, key: &str) -> Result<IndexMap<String, String>, String> {
    let text = |(name, value): (String, Json)| {
        let text = scalar_text(&value).ok_or_else(|| format!("the attribute `{name}` must be text, in quotes."))?;
        Ok((name, text))
    };
    members(written, key)?.into_iter().map(text).collect()
}
