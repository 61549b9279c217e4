//! Where a looked-up column goes, and as what.

use jiff::tz::TimeZone;
use millrace_record::{FieldPath, Type, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form, SettingError};

use crate::column::plain_text;
use crate::{ColumnType, Dialect};

#[derive(Form)]
pub struct Mapping {
    /// The column's name in the result.
    #[setting(required, example = "item")]
    pub column: String,
    /// Where its value is put.
    #[setting(example = "/order/item")]
    pub field: FieldPath,
    /// The type of the field.
    #[setting(label = "Type", default = "column")]
    data_type: DataType,
    /// Whether the field gets a value when the query finds nothing.
    has_default: bool,
    /// A date is written as `2024-01-31`, and a time as `23:59:00`.
    #[setting(label = "Default", when(has_default = true))]
    default_value: String,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum DataType {
    #[choice(label = "The column's")]
    Column,
    Boolean,
    Short,
    Integer,
    Long,
    Float,
    Double,
    Decimal,
    Date,
    Time,
    Datetime,
    String,
    ByteArray,
}

impl Mapping {
    pub fn translate(row: &mut Translation) {
        if !row.has("columnName") {
            return;
        }
        row.text("column", "columnName", "");
        row.text("field", "field", "");
        let data_type = row.get_text("dataType", "USE_COLUMN_TYPE");
        if data_type != "USE_COLUMN_TYPE" {
            row.set("data_type", data_type.to_lowercase());
            row.set("has_default", row.has("defaultValue") || data_type == "STRING");
            row.text("default_value", "defaultValue", "");
        }
    }

    pub fn default_field(&self, zone: &TimeZone) -> Result<Option<Value>, SettingError> {
        if !self.has_default {
            return Ok(None);
        }
        // Data Collector writes dates with slashes.
        let is_date = matches!(self.data_type, DataType::Date | DataType::Datetime);
        let text = if is_date { self.default_value.replace('/', "-") } else { self.default_value.clone() };
        let unfit =
            || SettingError::new("default_value", "This is no value of the field's type.").with_code("JDBC_410");
        self.converted(text.into(), zone).map(Some).ok_or_else(unfit)
    }

    /// None if the type has no such value.
    pub fn converted(&self, value: Value, zone: &TimeZone) -> Option<Value> {
        let wanted = self.field_type().unwrap_or(value.value_type());
        let text = || plain_text(&value, Dialect::MySql, zone);
        Some(match (wanted, value.as_millis()) {
            _ if wanted == value.value_type() => value,
            _ if value.is_null() => Value::Null(wanted),
            (Type::Date, Some(millis)) => Value::Date(millis),
            (Type::Time, Some(millis)) => Value::Time(millis),
            (Type::DateTime, Some(millis)) => Value::DateTime(millis),
            (Type::Long, Some(millis)) => Value::Long(millis),
            (Type::ByteArray, _) => Value::ByteArray(value.as_str()?.into()),
            (Type::Short | Type::Integer | Type::Long, _)
                if value.value_type().is_number() && !text().contains('E') =>
            {
                ColumnType::of_field(wanted).decode(text().split('.').next()?, zone)?.0
            }
            _ => ColumnType::of_field(wanted).decode(&text(), zone)?.0,
        })
    }

    pub fn field_type(&self) -> Option<Type> {
        let (_, name, _) = DataType::OPTIONS.iter().find(|(option, ..)| *option == self.data_type)?;
        Type::from_name(&name.to_uppercase())
    }
}
