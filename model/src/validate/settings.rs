//! Settings against their definitions. Inactive fields keep whatever they hold and are not judged.

use serde_json::Value;

use super::Validator;
use crate::assist::Syntax;
use crate::expression::{Template, contains_expression};
use crate::{Field, Kind, Settings, codes, connection, did_you_mean, scalar_text};

impl Validator<'_> {
    /// `prefix` is empty for a form, and like `routes[0].` for a row of a table.
    pub(super) fn check_fields(&mut self, prefix: &str, fields: &[Field], settings: &Settings) {
        for name in settings.keys().filter(|name| !fields.iter().any(|field| field.name == **name)) {
            let known: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
            let message = match did_you_mean(name, known.iter().copied()) {
                Some(suggestion) => format!("`{name}` is not a setting. {suggestion}"),
                None if known.is_empty() => format!("`{name}` is not a setting; there are none here. Remove it."),
                None => format!("`{name}` is not a setting. Remove it, or use one of: {}.", known.join(", ")),
            };
            self.issue(Some(&format!("{prefix}{name}")), codes::UNKNOWN_SETTING, message);
        }
        for field in fields.iter().filter(|field| field.is_active(fields, settings)) {
            let place = format!("{prefix}{}", field.name);
            match field.value_in(settings).filter(|value| !is_blank(value)) {
                Some(value) => self.check_value(&place, &field.kind, value),
                None if field.required => {
                    self.issue(Some(&place), codes::REQUIRED, format!("{} is required.", field.label))
                }
                // Text may be emptied on purpose. Anything else falls back on its default only when it is left out.
                None if matches!(field.kind, Kind::Boolean | Kind::Choice { .. }) => {
                    self.check_value(&place, &field.kind, field.value_in(settings).unwrap_or(&Value::Null));
                }
                None => {}
            }
        }
    }

    pub(super) fn check_list_item(&mut self, place: &str, kind: &Kind, value: &Value) {
        if is_blank(value) {
            self.issue(Some(place), codes::REQUIRED, "This entry is blank. Fill it in or remove it.");
        } else {
            self.check_value(place, kind, value);
        }
    }

    fn check_value(&mut self, place: &str, kind: &Kind, value: &Value) {
        match (kind, value) {
            (Kind::Boolean, Value::Bool(_)) => {}
            (Kind::Boolean, _) => self.bad_value(place, "This must be true or false."),
            (Kind::List { item }, Value::Array(items)) => {
                for (at, value) in items.iter().enumerate() {
                    self.check_list_item(&format!("{place}[{at}]"), item, value);
                }
            }
            (Kind::Table { columns }, Value::Array(rows)) => {
                for (at, row) in rows.iter().enumerate() {
                    match row.as_object() {
                        Some(row) => self.check_fields(&format!("{place}[{at}]."), columns, row),
                        None => self.bad_value(&format!("{place}[{at}]"), "Each row must be a map of its columns."),
                    }
                }
            }
            (Kind::List { .. } | Kind::Table { .. }, _) => self.bad_value(place, "This must be a list."),
            _ => match scalar_text(value) {
                Some(text) => self.check_text(place, kind, &text),
                None if value.is_number() && matches!(kind, Kind::Integer { .. }) => {
                    self.bad_value(place, format!("`{value}` is not a whole number."));
                }
                None if value.is_number() => {
                    self.bad_value(place, "Put this in quotes, so that it keeps its spelling.")
                }
                None => self.bad_value(place, "This must be a single value, not a list or a map."),
            },
        }
    }

    fn check_text(&mut self, place: &str, kind: &Kind, text: &str) {
        match kind {
            Kind::Choice { options } if !options.iter().any(|option| option.value == text) => {
                let values: Vec<_> = options.iter().map(|option| option.value.as_str()).collect();
                let remedy = did_you_mean(text, values.iter().copied())
                    .unwrap_or_else(|| format!("Use one of: {}.", values.join(", ")));
                self.bad_value(place, format!("`{text}` is not a choice here. {remedy}"));
            }
            Kind::Connection { .. } if connection::referenced_id(text).is_none() => {
                let message =
                    format!("“{text}” is a connection of another hub. Choose its match here, or choose none.");
                self.issue(Some(place), codes::UNMATCHED_CONNECTION, message);
            }
            // The error would quote the secret, and a password may well hold a stray `${`.
            Kind::Secret if Template::parse(text).is_err() => {}
            Kind::Integer { .. } if !contains_expression(text) => {
                if let Err(message) = kind.integer(text) {
                    self.bad_value(place, message);
                }
            }
            _ => Syntax::of(kind).into_iter().for_each(|syntax| self.check_syntax(place, text, syntax)),
        }
    }

    fn bad_value(&mut self, place: &str, message: impl Into<String>) {
        self.issue(Some(place), codes::BAD_VALUE, message);
    }
}

impl Kind {
    /// Reads a whole number within this kind's bounds, or says what is wrong with it.
    pub fn integer(&self, text: &str) -> Result<i64, String> {
        let number: i64 = text.trim().parse().map_err(|_| format!("`{text}` is not a whole number."))?;
        match *self {
            Kind::Integer { min: Some(min), .. } if number < min => Err(format!("This must be at least {min}.")),
            Kind::Integer { max: Some(max), .. } if number > max => Err(format!("This must be at most {max}.")),
            _ => Ok(number),
        }
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Bool(_) | Value::Number(_) | Value::Object(_) => false,
    }
}
