//! One record as Avro bytes. A value is converted to its schema's type only where nothing is lost.

use bigdecimal::num_bigint::Sign;
use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use millrace_record::java::{float_text, parse_double, value_text};
use millrace_record::{FieldPath, Map, RecordError, Step, Type, Value};
use serde_json::Value as Json;

use super::schema::Field;
use super::{Id, Node, Schema};
use crate::bounds::{MAX_DEPTH, MAX_DIGITS};
use crate::clock::{DAY, from_wall, to_wall};
use crate::cursor::{decimal, put_long, put_sized};

const NULL_REFUSED: &str = "AVRO_GENERATOR_01";
const WRONG_TYPE: &str = "AVRO_GENERATOR_05";

pub struct Encoder<'a> {
    pub schema: &'a Schema,
    pub zone: &'a TimeZone,
    pub drops_unknown_fields: bool,
    /// Cuts numbers down to their type, and takes a field's default for a null.
    pub lenient: bool,
}

/// Why a value does not fit.
struct Misfit {
    /// The innermost first.
    steps: Vec<Step>,
    code: &'static str,
    problem: String,
}

type Outcome = Result<(), Box<Misfit>>;

fn misfit(code: &'static str, problem: impl Into<String>) -> Box<Misfit> {
    Box::new(Misfit { steps: Vec::new(), code, problem: problem.into() })
}

fn within(outcome: Outcome, step: impl FnOnce() -> Step) -> Outcome {
    outcome.map_err(|mut misfit| {
        misfit.steps.push(step());
        misfit
    })
}

impl Encoder<'_> {
    /// After an error, `output` may end with a part of the record.
    pub fn encode(&self, value: &Value, output: &mut Vec<u8>) -> Result<(), RecordError> {
        self.value(self.schema.root, value, 0, output).map_err(|mut misfit| {
            misfit.steps.reverse();
            RecordError::new(misfit.code, format!("{} {}.", FieldPath::from(misfit.steps.as_slice()), misfit.problem))
        })
    }

    fn value(&self, id: Id, value: &Value, depth: usize, output: &mut Vec<u8>) -> Outcome {
        if depth > MAX_DEPTH {
            return Err(misfit(WRONG_TYPE, format!("is nested more than {MAX_DEPTH} levels deep")));
        }
        match (self.schema.node(id), value) {
            (Node::Union(branches), _) => self.union(branches, value, depth, output)?,
            (Node::Null, Value::Null(_)) => {}
            (_, Value::Null(_)) => return Err(misfit(NULL_REFUSED, "is null, which the schema does not allow")),
            (Node::Record(fields), Value::Map(map) | Value::ListMap(map)) => self.record(fields, map, depth, output)?,
            (Node::Array(id), Value::List(items)) => {
                put_count(items.len(), output);
                for (at, item) in items.iter().enumerate() {
                    within(self.value(*id, item, depth + 1, output), || Step::Index(at))?;
                }
                output.push(0);
            }
            (Node::Map(id), Value::Map(map) | Value::ListMap(map)) => {
                put_count(map.len(), output);
                for (key, item) in map.iter() {
                    put_sized(key.as_bytes(), output);
                    within(self.value(*id, item, depth + 1, output), || Step::Key(key.clone()))?;
                }
                output.push(0);
            }
            (node, _) => self.scalar(node, value, output).ok_or_else(|| explain(node, value))?,
        }
        Ok(())
    }

    fn record(&self, fields: &[Field], map: &Map, depth: usize, output: &mut Vec<u8>) -> Outcome {
        let mut used = 0;
        for (at, field) in fields.iter().enumerate() {
            let in_place = map.get_index(at).filter(|(name, _)| **name == field.name).map(|(_, value)| value);
            let value = in_place.or_else(|| names(field).find_map(|name| map.get(name)));
            used += usize::from(value.is_some());
            let outcome = match (value, &field.default) {
                (Some(value), default) if !(self.lenient && value.is_null() && default.is_some()) => {
                    self.value(field.node, value, depth + 1, output)
                }
                (_, Some(default)) => self.value(field.node, &self.default(field.node, default), depth + 1, output),
                (_, None) => Err(misfit("AVRO_GENERATOR_00", "is missing, and the schema has no default for it")),
            };
            within(outcome, || Step::Key(field.name.clone()))?;
        }
        if used >= map.len() || self.drops_unknown_fields {
            return Ok(());
        }
        let unknown = map.keys().find(|key| !fields.iter().flat_map(names).any(|name| name == key.as_str()));
        let problem = "is not in the schema. Remove the field, or give a schema that has it";
        unknown.map_or(Ok(()), |key| within(Err(misfit(WRONG_TYPE, problem)), || Step::Key(key.clone())))
    }

    /// Takes the first branch of the value's own type that fits, or else the first that it converts to.
    fn union(&self, branches: &[Id], value: &Value, depth: usize, output: &mut Vec<u8>) -> Outcome {
        let own_type = if value.value_type() == Type::ListMap { Type::Map } else { value.value_type() };
        let (start, mut first_misfit) = (output.len(), None);
        for wants_own_type in [true, false] {
            for (index, &id) in branches.iter().enumerate() {
                let node = self.schema.node(id);
                let is_own_type = value.is_null() || node.value_type() == own_type;
                if matches!(node, Node::Null) != value.is_null() || is_own_type != wants_own_type {
                    continue;
                }
                put_long(index as i64, output);
                let Err(misfit) = self.value(id, value, depth, output) else { return Ok(()) };
                // Trying every branch again at each level would take exponential time.
                if misfit.steps.len() > 2 {
                    return Err(misfit);
                }
                output.truncate(start);
                first_misfit.get_or_insert(misfit);
            }
        }
        Err(first_misfit.unwrap_or_else(|| misfit(NULL_REFUSED, "fits no branch of its union in the schema")))
    }

    fn scalar(&self, node: &Node, value: &Value, output: &mut Vec<u8>) -> Option<()> {
        match (node, value) {
            (Node::Boolean, Value::Boolean(flag)) => output.push((*flag).into()),
            (Node::Boolean, Value::String(text)) => {
                output.push(text.to_lowercase().parse().ok().or(self.lenient.then_some(false))?.into());
            }
            (Node::Boolean, _) if self.lenient => output.push((self.whole(value)? != 0).into()),
            (Node::Int, _) => {
                let number = self.whole(value)?;
                put_long(i32::try_from(number).ok().or(self.lenient.then_some(number as i32))?.into(), output);
            }
            (Node::Long, _) => put_long(value.as_millis().or_else(|| self.whole(value))?, output),
            (Node::Float, _) => {
                let number = self.fraction(value)?;
                let is_kept = (number as f32).is_finite() == number.is_finite()
                    && (value.as_whole().is_none() || f64::from(number as f32) == number);
                output.extend((is_kept || self.lenient).then_some(number as f32)?.to_le_bytes());
            }
            (Node::Double, _) => output.extend(self.fraction(value)?.to_le_bytes()),
            (Node::Bytes, Value::ByteArray(bytes)) => put_sized(bytes, output),
            (Node::Fixed(size), Value::ByteArray(bytes)) if bytes.len() == *size => output.extend(bytes),
            (Node::String, Value::String(text)) => put_sized(text.as_bytes(), output),
            (Node::String, Value::Map(_) | Value::ListMap(_) | Value::List(_)) => return None,
            (Node::String, Value::ByteArray(_) | Value::FileRef(_)) => return None,
            (Node::String, Value::Date(at) | Value::Time(at) | Value::DateTime(at)) if !self.lenient => {
                put_sized(Timestamp::from_millisecond(*at).ok()?.to_string().as_bytes(), output);
            }
            (Node::String, _) => put_sized(value_text(value, self.zone).as_bytes(), output),
            (Node::Enum(symbols), Value::String(text)) => {
                put_long(symbols.iter().position(|symbol| symbol == text)? as i64, output);
            }
            (Node::Decimal { precision, scale, size }, _) => put_decimal(value, *precision, *scale, *size, output)?,
            _ => put_long(self.moment(node, value)?, output),
        }
        Some(())
    }

    /// A date or a time, in the node's unit.
    fn moment(&self, node: &Node, value: &Value) -> Option<i64> {
        let nanos = match value {
            Value::ZonedDateTime(zoned) => zoned.timestamp().as_nanosecond(),
            _ if node.value_type() == Type::Long && value.as_whole().is_some() => return value.as_whole(),
            _ => i128::from(value.as_millis().or(value.as_whole())?) * 1_000_000,
        };
        let in_unit =
            |unit: i128| i64::try_from(nanos.div_euclid(unit)).ok().filter(|_| self.lenient || nanos % unit == 0);
        let wall = || in_unit(1_000_000).map(|millis| to_wall(millis, self.zone));
        match node {
            Node::Date => {
                let is_day = |wall: &i64| self.lenient || matches!(value, Value::Date(_)) || wall % DAY == 0;
                i32::try_from(wall().filter(is_day)?.div_euclid(DAY)).ok().map(i64::from)
            }
            Node::TimeMillis => Some(wall()?.rem_euclid(DAY)),
            Node::TimeMicros => Some(wall()?.rem_euclid(DAY) * 1000),
            Node::TimestampMillis => in_unit(1_000_000),
            Node::TimestampMicros => in_unit(1000),
            Node::TimestampNanos => in_unit(1),
            _ => None,
        }
    }

    fn whole(&self, value: &Value) -> Option<i64> {
        value.as_whole().or_else(|| {
            let number = exact(value)?;
            let may_cut = self.lenient && value.as_str().is_none();
            (may_cut || number.is_integer()).then(|| number.with_scale_round(0, RoundingMode::Down).to_i64())?
        })
    }

    fn fraction(&self, value: &Value) -> Option<f64> {
        match value {
            Value::Double(number) => Some(*number),
            Value::Float(number) => Some((*number).into()),
            Value::Decimal(_) => parse_double(&exact(value)?.to_string()),
            Value::String(text) => parse_double(text),
            _ => {
                let whole = value.as_whole()?;
                (self.lenient || whole as f64 as i128 == i128::from(whole)).then_some(whole as f64)
            }
        }
    }

    /// The value that a default stands for. One that does not suit its type is null, and is refused as that.
    fn default(&self, id: Id, json: &Json) -> Value {
        let bytes = |text: &str| text.chars().map(|letter| letter as u8).collect::<Vec<_>>();
        let whole = json.as_i64().unwrap_or_default();
        match (self.schema.node(id), json) {
            (_, Json::Null) => Value::NULL,
            (Node::Union(branches), _) => self.schema.non_null(branches).next().map(|id| self.default(id, json)).into(),
            (Node::Bytes | Node::Fixed(_), Json::String(text)) => Value::ByteArray(bytes(text)),
            (Node::Decimal { scale, .. }, Json::String(text)) => decimal(&bytes(text), *scale).ok().into(),
            (Node::Date, Json::Number(_)) => Value::Date(from_wall(whole.saturating_mul(DAY), self.zone)),
            (Node::TimeMillis, Json::Number(_)) => Value::Time(from_wall(whole, self.zone)),
            (Node::Array(id), Json::Array(items)) => {
                Value::List(items.iter().map(|it| self.default(*id, it)).collect())
            }
            (Node::Map(id), Json::Object(entries)) => {
                Value::Map(entries.iter().map(|(key, item)| (key.as_str(), self.default(*id, item))).collect())
            }
            (Node::Record(fields), Json::Object(entries)) => {
                let given = fields.iter().filter_map(|field| Some((field, entries.get(field.name.as_str())?)));
                Value::Map(given.map(|(field, item)| (field.name.as_str(), self.default(field.node, item))).collect())
            }
            (_, Json::Bool(flag)) => (*flag).into(),
            (_, Json::Number(number)) => number.as_i64().map_or_else(|| number.as_f64().into(), Value::Long),
            _ => json.as_str().into(),
        }
    }
}

fn names(field: &Field) -> impl Iterator<Item = &str> {
    [&field.name].into_iter().chain(&field.aliases).map(|name| name.as_str())
}

fn put_count(count: usize, output: &mut Vec<u8>) {
    if count > 0 {
        put_long(count as i64, output);
    }
}

/// A number, or text that is one. A fraction is taken as it is printed.
fn exact(value: &Value) -> Option<BigDecimal> {
    let number: BigDecimal = match value {
        Value::Decimal(number) => (**number).clone(),
        Value::Double(number) => number.to_string().parse().ok()?,
        Value::Float(number) => float_text(*number).parse().ok()?,
        Value::String(text) if text.len() <= MAX_DIGITS && !text.contains('_') => text.parse().ok()?,
        _ => value.as_whole()?.into(),
    };
    (number.fractional_digit_count().unsigned_abs() <= MAX_DIGITS as u64).then_some(number)
}

fn put_decimal(value: &Value, precision: u64, scale: i64, size: Option<usize>, output: &mut Vec<u8>) -> Option<()> {
    let number = exact(value)?;
    let scaled = Some(number.with_scale(scale)).filter(|scaled| *scaled == number && scaled.digits() <= precision)?;
    let (unscaled, _) = scaled.into_bigint_and_exponent();
    let bytes = unscaled.to_signed_bytes_be();
    match size {
        None => put_long(bytes.len() as i64, output),
        Some(size) => {
            let padding = if unscaled.sign() == Sign::Minus { 0xFF } else { 0 };
            output.resize(output.len() + size.checked_sub(bytes.len())?, padding);
        }
    }
    output.extend(bytes);
    Some(())
}

fn explain(node: &Node, value: &Value) -> Box<Misfit> {
    let (code, wanted) = match node {
        Node::Decimal { precision, scale, .. } if value.value_type().is_number() => {
            ("AVRO_GENERATOR_06", format!("decimal of {precision} digits, {scale} of them after the point"))
        }
        Node::Enum(_) => (WRONG_TYPE, "enum".to_owned()),
        Node::Fixed(size) => (WRONG_TYPE, format!("{size} bytes")),
        Node::Null => (WRONG_TYPE, "null".to_owned()),
        _ => (WRONG_TYPE, node.logical_type().unwrap_or(node.value_type().name()).to_owned()),
    };
    let (found, remedy) = (value.value_type(), "Convert the field first, or give a schema that suits it");
    misfit(code, format!("is a {found} that does not fit the schema's {wanted}. {remedy}"))
}
