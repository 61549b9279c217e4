//! Makes translated settings as short as a person would write them.

use millrace_model::{Field, Kind, Settings};
use serde_json::{Value, json};

/// Puts the settings in the form's order, without those that are inactive or say no more than their absence.
pub fn leave_out(fields: &[Field], mut settings: Settings) -> Settings {
    let active: Vec<_> = fields.iter().map(|field| field.is_active(fields, &settings)).collect();
    let mut short = Settings::new();
    for (field, is_active) in fields.iter().zip(active) {
        let Some(mut value) = settings.shift_remove(&field.name) else { continue };
        if let (Kind::Table { columns }, Value::Array(rows)) = (&field.kind, &mut value) {
            for row in rows.iter_mut().filter_map(Value::as_object_mut) {
                *row = leave_out(columns, std::mem::take(row));
            }
        }
        let is_default = field.default.as_ref().map_or(value == "" || value == json!([]), |default| *default == value);
        if is_active && !is_default {
            short.insert(field.name.clone(), value);
        }
    }
    // What is left is no setting of this form, and validation will say so.
    short.extend(settings);
    short
}
