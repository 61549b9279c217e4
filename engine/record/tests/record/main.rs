//! Records, paths and expressions, through the crate's public interface.

mod expressions;
mod functions;
mod manual;
mod paths;
mod properties;
mod resources;

use millrace_model::Scope;
use millrace_record::expression::{Environment, Expression};
use millrace_record::{FieldPath, Record, Value};
use serde_json::Value as Json;

/// Typed as Data Collector types JSON.
fn value(json: &Json) -> Value {
    match json {
        Json::Null => Value::NULL,
        Json::Bool(boolean) => (*boolean).into(),
        Json::Number(number) => match number.as_i64() {
            Some(whole) => i32::try_from(whole).map_or(Value::Long(whole), Value::Integer),
            None => number.as_f64().into(),
        },
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => Value::List(items.iter().map(value).collect()),
        Json::Object(entries) => match entries.get("$decimal").and_then(Json::as_str) {
            Some(digits) => Value::Decimal(Box::new(digits.parse().unwrap())),
            None => Value::Map(entries.iter().map(|(key, json)| (key, value(json))).collect()),
        },
    }
}

/// `{"$decimal": "1.50"}` stands for a DECIMAL.
fn record(json: Json) -> Record {
    Record::new(value(&json))
}

fn path(text: &str) -> FieldPath {
    FieldPath::parse(text).unwrap()
}

fn lenient() -> Environment {
    Environment { lenient: true, ..Environment::default() }
}

/// The result as text, or the message of whichever error comes first.
fn text(expression: &str, environment: &Environment, record: &Record) -> Result<String, String> {
    let compiled = Expression::compile(expression, environment, Scope::Record).map_err(|error| error.to_string())?;
    compiled.evaluate_text(record).map(String::from).map_err(|error| error.to_string())
}
