//! The Avro schema that describes a record.

use millrace_record::{CompactString, FieldPath, Map, Record, RecordError, Step, Type, Value};
use serde_json::{Value as Json, json};

/// The most digits that most readers take in a decimal.
const ROOMY_PRECISION: i64 = 38;
const ROOMY_SCALE: i64 = 9;

#[derive(Debug, Clone, Default)]
pub struct Inference {
    pub name: String,
    pub namespace: String,
    pub doc: String,
    /// Makes each field a union with null.
    pub nullable: bool,
    pub null_by_default: bool,
    /// For fields that are not nullable, by the name of an Avro type.
    pub defaults: Vec<(&'static str, Json)>,
    /// Takes a SHORT as an int, and a CHAR as a string.
    pub expand_types: bool,
    /// Describes a nested map as a record, whose fields may differ in type.
    pub nested_records: bool,
    /// The field attributes that describe a decimal, each with the value for a field that lacks it.
    pub precision: (String, Option<i64>),
    pub scale: (String, Option<i64>),
    /// Leaves room for the records that follow, and guesses where this one does not tell.
    pub roomy: bool,
}

impl Inference {
    /// For a file whose schema is that of its first record.
    pub(super) fn roomy() -> Self {
        Self {
            name: "Row".to_owned(),
            nullable: true,
            null_by_default: true,
            expand_types: true,
            nested_records: true,
            precision: ("precision".to_owned(), None),
            scale: ("scale".to_owned(), None),
            roomy: true,
            ..Self::default()
        }
    }

    pub fn schema_of(&self, record: &Record) -> Result<String, RecordError> {
        let Some(fields) = record.value.as_map() else {
            let message = format!("A schema needs a record of named fields, not a {}.", record.value.value_type());
            return Err(RecordError::new("SCHEMA_GEN_0003", message));
        };
        let mut schema = json!({"type": "record", "name": self.name});
        if !self.namespace.is_empty() {
            schema["namespace"] = json!(self.namespace);
        }
        schema["doc"] = json!(self.doc);
        schema["fields"] = Walk { rules: self, record, steps: Vec::new(), records: 0 }.fields(fields)?;
        Ok(schema.to_string())
    }
}

struct Walk<'a> {
    rules: &'a Inference,
    record: &'a Record,
    steps: Vec<Step>,
    /// Nested records need names, and are numbered.
    records: usize,
}

impl Walk<'_> {
    fn fields(&mut self, fields: &Map) -> Result<Json, RecordError> {
        let rules = self.rules;
        let describe = |(name, value): (&CompactString, &Value)| {
            let mut field = json!({"name": name.as_str(), "type": self.child(Step::Key(name.clone()), value)?});
            let own = rules.defaults.iter().find(|(kind, _)| field["type"] == *kind).map(|(_, value)| value.clone());
            if let Some(default) = if rules.nullable { rules.null_by_default.then_some(Json::Null) } else { own } {
                field["default"] = default;
            }
            Ok(field)
        };
        fields.iter().map(describe).collect()
    }

    fn child(&mut self, step: Step, value: &Value) -> Result<Json, RecordError> {
        self.steps.push(step);
        let schema = self.value(value)?;
        self.steps.pop();
        Ok(if self.rules.nullable { json!(["null", schema]) } else { schema })
    }

    fn value(&mut self, value: &Value) -> Result<Json, RecordError> {
        let Inference { roomy, expand_types, nested_records, .. } = *self.rules;
        let logical = |kind, logical_type| json!({"type": kind, "logicalType": logical_type});
        Ok(match value.value_type() {
            Type::Byte | Type::Short | Type::Integer if roomy => json!("long"),
            Type::ZonedDateTime if roomy => logical("long", "timestamp-micros"),
            Type::Short if expand_types => json!("int"),
            Type::Char if expand_types => json!("string"),
            Type::Boolean => json!("boolean"),
            Type::Integer => json!("int"),
            Type::Long => json!("long"),
            Type::Float => json!("float"),
            Type::Double => json!("double"),
            Type::String => json!("string"),
            Type::ByteArray => json!("bytes"),
            Type::Decimal => self.decimal(value)?,
            Type::Date => logical("int", "date"),
            Type::Time => logical("int", "time-millis"),
            Type::DateTime => logical("long", "timestamp-millis"),
            Type::List => json!({"type": "array", "items": self.items(value, "SCHEMA_GEN_0006", "SCHEMA_GEN_0005")?}),
            Type::Map | Type::ListMap => match value.as_map().filter(|map| nested_records && !map.is_empty()) {
                Some(fields) => {
                    self.records += 1;
                    let name = format!("{}_{}", self.rules.name, self.records);
                    json!({"type": "record", "name": name, "fields": self.fields(fields)?})
                }
                None => json!({"type": "map", "values": self.items(value, "SCHEMA_GEN_0008", "SCHEMA_GEN_0007")?}),
            },
            other => return Err(self.refuse("SCHEMA_GEN_0002", &format!("is a {other}, which Avro lacks. Convert it"))),
        })
    }

    /// The one schema of all the items of a list or a map.
    fn items(
        &mut self,
        container: &Value,
        if_empty: &'static str,
        if_mixed: &'static str,
    ) -> Result<Json, RecordError> {
        if self.rules.roomy {
            let telling = container.children().min_by_key(|(_, item)| match item {
                Value::Double(_) => 0,
                Value::Null(_) => 2,
                _ => 1,
            });
            let (step, item) = telling.unwrap_or((Step::Index(0), &Value::NULL));
            return self.child(step, item);
        }
        let (first_record, mut common) = (self.records, None);
        for (step, item) in container.children() {
            self.records = first_record;
            let schema = self.child(step, item)?;
            match &common {
                Some(first) if *first != schema => {
                    return Err(self.refuse(if_mixed, &format!("holds both {first} and {schema}. Give them one type")));
                }
                _ => common = Some(schema),
            }
        }
        common.ok_or_else(|| self.refuse(if_empty, "is empty, so the type of its items cannot be told"))
    }

    fn decimal(&self, value: &Value) -> Result<Json, RecordError> {
        let path = FieldPath::from(self.steps.as_slice());
        let find = |(attribute, default): &(String, Option<i64>), least: i64| {
            let own = self.record.field_attribute(&path, attribute).and_then(|text| text.parse().ok());
            [own, *default].into_iter().flatten().find(|&number| number >= least)
        };
        let mut size = (find(&self.rules.precision, 1), find(&self.rules.scale, 0));
        if self.rules.roomy {
            // The attributes may describe only this value, as Field Type Converter's do.
            let own = if let Value::Decimal(number) = value { number.fractional_digit_count() } else { 0 };
            let scale = size.1.unwrap_or(own).clamp(0, ROOMY_PRECISION);
            let whole_digits = size.0.map_or(0, |precision| precision - scale);
            let room = scale.max(ROOMY_SCALE.min(ROOMY_PRECISION - whole_digits));
            size = (Some(ROOMY_PRECISION.max(whole_digits + room)), Some(room));
        }
        let (Some(precision), Some(scale)) = size else {
            let problem = "is a decimal with no precision or scale. Give it the attributes, or set the defaults";
            return Err(self.refuse("SCHEMA_GEN_0004", problem));
        };
        Ok(json!({"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale}))
    }

    fn refuse(&self, code: &'static str, problem: &str) -> RecordError {
        RecordError::new(code, format!("{} {problem}.", FieldPath::from(self.steps.as_slice())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inferred_decimal_has_room_for_more_than_its_first_value() {
        let path = FieldPath::parse("/d").unwrap();
        for (attributes, expected) in [(("2", "1"), (38, 9)), (("38", "2"), (38, 2)), (("20", "12"), (38, 12))] {
            let number: millrace_record::BigDecimal = "9.5".parse().unwrap();
            let mut record = Record::new(Value::Map([("d", Value::from(number))].into_iter().collect()));
            record.set_field_attribute(&path, "precision", attributes.0);
            record.set_field_attribute(&path, "scale", attributes.1);
            let schema: Json = serde_json::from_str(&Inference::roomy().schema_of(&record).unwrap()).unwrap();
            let decimal = &schema["fields"][0]["type"][1];
            assert_eq!((&decimal["precision"], &decimal["scale"]), (&json!(expected.0), &json!(expected.1)));
        }
    }
}
