//! The schema of a form, from its fields.

use millrace_model::{Condition, Field, Kind, Scope, scalar_text};
use serde_json::{Value, json};

/// YAML does not make its writer quote `10` or `true`, and a key with no value has its default.
pub const TEXT_TYPES: [&str; 4] = ["string", "integer", "boolean", "null"];
/// Blank, a number in quotes, or an expression.
const INTEGER_TEXT: &str = r"^\s*([+-]?[0-9]+)?\s*$|\$\{";

pub fn form(fields: &[Field]) -> Value {
    let properties: Value = fields.iter().map(|field| (field.name.clone(), setting(field))).collect();
    let required: Vec<_> = fields.iter().filter(|field| is_always_required(field)).map(|field| &field.name).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

pub fn is_always_required(field: &Field) -> bool {
    field.required && field.default.is_none() && field.when.is_empty()
}

/// From values and what they mean. `enumDescriptions` is for the editors that show it.
pub fn choice<'a>(options: impl Iterator<Item = (&'a str, &'a str)>) -> Value {
    let spellings = options.flat_map(|(value, meaning)| {
        let unquoted = value.parse::<Value>().ok().filter(|read| scalar_text(read).as_deref() == Some(value));
        [Some(json!(value)), unquoted].into_iter().flatten().map(move |value| (value, meaning))
    });
    let (values, meanings): (Vec<_>, Vec<_>) = spellings.unzip();
    json!({"enum": values, "enumDescriptions": meanings})
}

fn setting(field: &Field) -> Value {
    let mut schema = value(&field.kind);
    let sentences =
        [field.help.clone(), expressions(&field.kind).to_owned()].into_iter().chain(field.when.iter().map(applies));
    schema["title"] = json!(field.label);
    schema["description"] = json!(sentences.filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" "));
    if let Some(default) = &field.default {
        schema["default"] = default.clone();
    }
    if let Some(example) = &field.example {
        schema["examples"] = json!([example]);
    }
    schema
}

fn value(kind: &Kind) -> Value {
    match kind {
        Kind::Boolean => json!({"type": "boolean"}),
        Kind::Choice { options } => choice(options.iter().map(|option| (&*option.value, &*option.label))),
        Kind::Integer { min, max } => {
            let mut schema = json!({"type": ["integer", "string", "null"], "pattern": INTEGER_TEXT});
            for (keyword, bound) in [("minimum", min), ("maximum", max)] {
                bound.inspect(|bound| schema[keyword] = json!(bound));
            }
            schema
        }
        Kind::List { item } => json!({"type": ["array", "null"], "items": value(item)}),
        Kind::Table { columns } => json!({"type": ["array", "null"], "items": form(columns)}),
        _ => json!({"type": TEXT_TYPES}),
    }
}

fn expressions(kind: &Kind) -> &'static str {
    match kind {
        Kind::List { item } => expressions(item),
        Kind::Boolean | Kind::Choice { .. } | Kind::Connection { .. } | Kind::OutputName | Kind::Table { .. } => "",
        Kind::Expression { scope } if scope.provides(Scope::Record) => "It may hold `${…}`, evaluated for each record.",
        Kind::Secret => "Keep the secret out of the file, with `${PARAMETER}` or `${credential:get(…)}`.",
        _ => "It may hold `${…}`, evaluated at the start.",
    }
}

fn applies(Condition { field, any_of }: &Condition) -> String {
    let spelt = |value: &Value| scalar_text(value).filter(|text| !text.is_empty()).map(|text| format!("`{text}`"));
    let values: Vec<_> = any_of.iter().map(|value| spelt(value).unwrap_or_else(|| "blank".to_owned())).collect();
    format!("Applies if `{field}` is {}.", values.join(" or "))
}
