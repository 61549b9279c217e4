//! Field Type Converter.

mod conversion;
mod locale;
mod number;
mod options;
#[cfg(test)]
mod tests;

use std::mem::replace;

use conversion::{Conversion, Converted};
use millrace_record::{FieldPath, PathPattern, Record, RecordError, Type, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Logic, Role, SettingError, StageType, Transform, json};
pub use options::FieldType;
use options::Options;

use super::field_remover::remove_all;
use super::{compile_rows, matching};

/// Converts fields from one type to another, such as text to numbers or dates.
///
/// Pick the fields by name, or convert every field of a type. A null becomes a null of the new type, and a missing
/// field is ignored. A value that cannot be converted makes the record an error (CONVERTER_00).
///
/// Text converts to every type, and every type but maps and lists converts to text. Numbers convert to other numbers
/// and to BOOLEAN, and BOOLEAN to SHORT, INTEGER and LONG. DATE, TIME and DATETIME convert to each other, to
/// ZONED_DATETIME, and to and from LONG, which counts milliseconds since 1970. ZONED_DATETIME converts only to text
/// (CONVERTER_04).
#[derive(Form)]
pub struct FieldTypeConverter {
    /// How to pick the fields.
    #[setting(tab = "Conversions", label = "Pick fields", default = "by_field")]
    convert: ConvertBy,
    /// The conversions, applied in order.
    #[setting(label = "Conversions", default = json!([{}]), when(convert = "by_field"))]
    by_field: Vec<FieldRow>,
    /// The conversions, applied in order to every field, however deep. A later one sees the result of an earlier one.
    #[setting(label = "Conversions", default = json!([{}]), when(convert = "by_type"))]
    by_type: Vec<TypeRow>,
    /// Bends values as Data Collector does, where they would otherwise be errors: `12abc` and `12.9` become 12, whole
    /// numbers wrap round, February 31 rolls over, text after a date is ignored, and any text but `true` is false.
    lenient: bool,
}

#[derive(Clone, Copy, Choice)]
enum ConvertBy {
    #[choice(label = "By name")]
    ByField,
    ByType,
}

#[derive(Form)]
struct FieldRow {
    /// The paths of the fields to convert. Wildcards are allowed, as in `/items[*]/price`.
    #[setting(required, example = "/amount")]
    fields: Vec<PathPattern>,
    #[setting(flatten)]
    options: Options,
}

#[derive(Form)]
struct TypeRow {
    /// Every field of this type is converted.
    #[setting(label = "Convert from", default = "string")]
    from: FieldType,
    #[setting(flatten)]
    options: Options,
}

impl StageType for FieldTypeConverter {
    const ABOUT: About = About {
        stage_type: "field_type_converter",
        label: "Field Type Converter",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuArrowRightLeft,
        streamsets: &["com_streamsets_pipeline_stage_processor_fieldtypeconverter_FieldTypeConverterDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[
        Example {
            title: "Read a German price and date",
            settings: "
by_field:
  - fields: [/price]
    to: double
    locale: de-DE
  - fields: [/sold]
    to: datetime
    date_format: dd.MM.yyyy HH:mm",
            input: r#"{"price": "1.250,50", "sold": "02.01.2024 09:30"}"#,
            outputs: &[r#"{"price": 1250.5, "sold": 1704187800000}"#],
        },
        Example {
            title: "Round every double to a whole number",
            settings: "
convert: by_type
by_type:
  - from: double
    to: long
    rounding: half_up",
            input: r#"{"low": 3.4, "readings": [7.5, 9.1]}"#,
            outputs: &[r#"{"low": 3, "readings": [8, 9]}"#],
        },
    ];

    fn translate(from: &mut Translation) {
        if from.same_choice("convert", "convertBy", "BY_FIELD") == "BY_TYPE" {
            from.table("by_type", "wholeTypeConverterConfigs", |row| {
                row.same_choice("from", "sourceType", "INTEGER");
                Options::translate(row);
            });
        } else {
            from.table("by_field", "fieldTypeConverterConfigs", |row| {
                if row.has("fields") {
                    row.list("fields", "fields");
                    Options::translate(row);
                }
            });
        }
        from.set("lenient", true);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let compile = |options| Conversion::compile(options, self.lenient, &context.environment.time_zone);
        Ok(Logic::Processor(match self.convert {
            ConvertBy::ByField => {
                let rule = |row: FieldRow| Ok((row.fields, compile(row.options)?));
                Box::new(ByField(compile_rows("by_field", self.by_field, rule)?))
            }
            ConvertBy::ByType => {
                let rule = |row: TypeRow| Ok((row.from.into(), compile(row.options)?));
                Box::new(ByType(compile_rows("by_type", self.by_type, rule)?))
            }
        }))
    }
}

struct ByField(Vec<(Vec<PathPattern>, Conversion)>);

impl Transform for ByField {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        for (patterns, conversion) in &self.0 {
            for pattern in patterns {
                if pattern.as_path().is_some_and(|path| convert_plain_number(record, path, conversion)) {
                    continue;
                }
                let mut doomed = Vec::new();
                for path in matching(pattern, record)?.iter() {
                    convert_field(record, path, conversion, &mut doomed)?;
                }
                remove_all(record, &doomed);
            }
        }
        Ok(())
    }
}

struct ByType(Vec<(Type, Conversion)>);

impl Transform for ByType {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        for (from, conversion) in &self.0 {
            let (mut paths, mut doomed) = (Vec::new(), Vec::new());
            record
                .value
                .walk(|steps, value| paths.extend((value.value_type() == *from).then(|| FieldPath::from(steps))));
            for path in &paths {
                convert_field(record, path, conversion, &mut doomed)?;
            }
            remove_all(record, &doomed);
        }
        Ok(())
    }
}

/// Converts in place if the field holds a number that needs no more thought, and tells whether it did.
fn convert_plain_number(record: &mut Record, path: &FieldPath, conversion: &Conversion) -> bool {
    let has_attributes = record.has_field_attributes();
    let Some(field) = record.get_mut(path).filter(|_| !has_attributes) else { return false };
    let Some(number) = field.as_str().and_then(|text| conversion.plain_number(text)) else { return false };
    replace(field, number).discard();
    true
}

/// A field that is to be removed joins `doomed`, since removing it now would move the rest of its list.
fn convert_field(
    record: &mut Record,
    path: &FieldPath,
    conversion: &Conversion,
    doomed: &mut Vec<FieldPath>,
) -> Result<(), RecordError> {
    let Some(old) = record.get(path) else { return Ok(()) };
    let new = match conversion.apply(old).map_err(|reason| conversion.error(path, old, &reason))? {
        Converted::To(new) => new,
        Converted::Unchanged => return Ok(()),
        Converted::Removed => {
            doomed.push(path.clone());
            return Ok(());
        }
    };
    // Destinations that create columns size them by these attributes.
    let size = match (old, &new) {
        (Value::String(_), Value::Decimal(number)) => Some((number.digits(), number.fractional_digit_count())),
        _ => None,
    };
    if let (Ok(_), Some((precision, scale))) = (record.set(path, new), size) {
        record.set_field_attribute(path, "precision", precision.to_string());
        record.set_field_attribute(path, "scale", scale.to_string());
    }
    Ok(())
}

/// The value of a type that a setting's text stands for. Blank is a null, unless the type is STRING.
pub fn constant(text: &str, to: FieldType, context: &Context) -> Result<Value, String> {
    let mut options = Options::from_settings(&Default::default(), context).map_err(|error| error.to_string())?;
    (options.to, options.empty_text) = (to, options::EmptyText::Null);
    let mut value = Value::from(text);
    if matches!(to, FieldType::Date | FieldType::Time | FieldType::Datetime) && !text.is_empty() {
        let instant: jiff::Timestamp = text.parse().map_err(|_| "Write the date like `2026-01-31T09:30Z`.")?;
        value = instant.as_millisecond().into();
    }
    let conversion =
        Conversion::compile(options, false, &jiff::tz::TimeZone::UTC).map_err(|error| error.to_string())?;
    match conversion.apply(&value) {
        Ok(Converted::To(converted)) => Ok(converted),
        Ok(Converted::Unchanged | Converted::Removed) => Ok(value),
        Err(reason) => Err(format!("`{text}` is no {}. {}.", Type::from(to), reason.trim_end_matches('.'))),
    }
}
