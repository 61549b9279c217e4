//! Where a record is not as it was sketched.

use std::str::FromStr;

use millrace_model::testing::PipelineTest;
use millrace_record::expression::Environment;
use millrace_record::{BigDecimal, FieldPath, PathPattern, Record, Step, Type, Value};
use millrace_stage::Json;

use super::notation::{self, Typing};
use super::sketch::{Form, Shape, Sketch};

/// A field, `@attribute` or other part, as it is expected and as it is.
pub struct Mismatch {
    pub field: String,
    pub expected: Option<Json>,
    pub actual: Option<Json>,
}

#[derive(Clone)]
pub struct Comparer {
    ignored_fields: Vec<PathPattern>,
    ignored_attributes: Vec<String>,
    pub allows_more_fields: bool,
}

impl Comparer {
    pub fn of(test: &PipelineTest) -> Result<Self, String> {
        let (mut ignored_fields, mut ignored_attributes) = (Vec::new(), Vec::new());
        for entry in &test.ignore {
            match entry.strip_prefix('@') {
                Some(attribute) => ignored_attributes.push(attribute.to_owned()),
                None if ["", "/"].contains(&entry.as_str()) => {
                    return Err("Ignore: that is all of each record. Expect a count instead.".to_owned());
                }
                None => ignored_fields.push(
                    PathPattern::compile(entry, &Environment::default()).map_err(|error| format!("Ignore: {error}"))?,
                ),
            }
        }
        Ok(Self { ignored_fields, ignored_attributes, allows_more_fields: test.partial })
    }

    pub fn mismatches(&self, sketch: &Sketch, record: &Record) -> Vec<Mismatch> {
        let ignored =
            self.ignored_fields.iter().flat_map(|pattern| pattern.matches(record).unwrap_or_default().to_vec());
        let mut walk = Walk { comparer: self, ignored: ignored.collect(), steps: Vec::new(), found: Vec::new() };
        walk.compare(Some(&sketch.shape), Some(&record.value));
        let mut attribute = |field: String, expected: &str, actual: Option<&str>| {
            if actual != Some(expected) {
                walk.found.push(Mismatch { field, expected: Some(expected.into()), actual: actual.map(Json::from) });
            }
        };
        for (name, text) in sketch.attributes.iter().filter(|(name, _)| !self.ignored_attributes.contains(name)) {
            attribute(format!("@{name}"), text, record.header.attribute(name).as_deref());
        }
        for (path, name, text) in &sketch.field_attributes {
            attribute(format!("attribute {name} of {path}"), text, record.field_attribute(path, name));
        }
        walk.found
    }
}

struct Walk<'a> {
    comparer: &'a Comparer,
    ignored: Vec<FieldPath>,
    steps: Vec<Step>,
    found: Vec<Mismatch>,
}

impl Walk<'_> {
    fn compare(&mut self, shape: Option<&Shape>, actual: Option<&Value>) {
        if self.ignored.iter().any(|path| path.steps() == self.steps) {
            return;
        }
        let is_of_type = |shape: &Shape, value: &Value| shape.of_type.is_none_or(|it| it == value.value_type());
        match shape.zip(actual).filter(|(shape, value)| is_of_type(shape, value)).map(|(it, value)| (&it.form, value)) {
            Some((Form::Any, _)) => {}
            Some((Form::Scalar(expected), value)) if is_alike(expected, value, shape.and_then(|it| it.of_type)) => {}
            Some((Form::List(shapes), Value::List(items))) => {
                for at in 0..shapes.len().max(items.len()) {
                    self.enter(Step::Index(at), shapes.get(at), items.get(at));
                }
            }
            Some((Form::Map(shapes), Value::Map(fields) | Value::ListMap(fields))) => {
                for (name, shape) in shapes {
                    self.enter(Step::Key(name.into()), Some(shape), fields.get(name));
                }
                for (name, field) in fields.iter() {
                    if !self.comparer.allows_more_fields && !shapes.contains_key(name.as_str()) {
                        self.enter(Step::Key(name.clone()), None, Some(field));
                    }
                }
            }
            _ => self.note(shape, actual),
        }
    }

    fn enter(&mut self, step: Step, shape: Option<&Shape>, actual: Option<&Value>) {
        self.steps.push(step);
        self.compare(shape, actual);
        self.steps.pop();
    }

    fn note(&mut self, shape: Option<&Shape>, actual: Option<&Value>) {
        let show = if shape.is_some_and(|it| it.of_type.is_some()) { notation::typed } else { notation::value };
        self.found.push(Mismatch {
            field: if self.steps.is_empty() { "/".to_owned() } else { FieldPath::from(&*self.steps).to_string() },
            expected: shape.map(|shape| shape.written.clone()),
            actual: actual.map(|value| show(value, Typing::Loose)),
        });
    }
}

/// Where no type is given, any number of that value will do, and text also stands for a character or a time.
fn is_alike(expected: &Value, actual: &Value, given_type: Option<Type>) -> bool {
    let bare = |value| notation::bare(value, Typing::Loose);
    let number = |value| {
        let bare = bare(value);
        BigDecimal::from_str(&bare.as_str().map_or_else(|| bare.to_string(), str::to_owned)).ok()
    };
    match (expected, actual) {
        (Value::Null(_), _) | (_, Value::Null(_)) => expected.is_null() && actual.is_null(),
        // As text, `1.50` is not `1.5`, and NaN is itself.
        _ if given_type.is_some() => bare(expected) == bare(actual),
        _ if expected == actual => true,
        (Value::Long(_) | Value::Double(_), _) => actual.value_type().is_number() && number(expected) == number(actual),
        (Value::String(text), Value::Date(millis) | Value::Time(millis) | Value::DateTime(millis)) => {
            notation::millis(text) == Some(*millis)
        }
        (Value::String(text), Value::Char(_) | Value::ZonedDateTime(_)) => bare(actual) == text.as_str(),
        _ => false,
    }
}
