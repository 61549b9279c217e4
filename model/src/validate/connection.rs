//! A connection's values against its definition.

use serde_json::Value;

use super::Validator;
use crate::connection::ConnectionValues;
use crate::expression::{Template, contains_expression};
use crate::{Catalog, Pipeline, PipelineKind, Verdict, codes};

/// What only an engine's operator decides. With any other expression, whoever uses the connection could steer it.
const LOOKUPS: [&str; 3] = ["credential:get", "runtime:conf", "runtime:loadResource"];

/// Findings are filed under [`ConnectionValues::STAGE`]. Of a type that the catalog lacks, only the expressions are judged.
pub fn validate_connection(values: &ConnectionValues, catalog: &Catalog) -> Verdict {
    let nowhere = Pipeline::new("");
    let mut validator = Validator::new(&nowhere, PipelineKind::Pipeline, catalog);
    validator.stage = Some(ConnectionValues::STAGE);
    if let Some(definition) = catalog.connection(&values.connection_type) {
        validator.check_fields("", &definition.fields, &values.settings);
    }
    for (name, _) in values.settings.iter().filter(|(_, value)| can_be_steered(value)) {
        validator.verdict.issues.retain(|issue| issue.field.as_ref() != Some(name));
        let message =
            format!("A connection has no parameters, and its expressions can call only {}.", LOOKUPS.join(", "));
        validator.issue(Some(name), codes::BAD_EXPRESSION, message);
    }
    validator.verdict
}

fn can_be_steered(value: &Value) -> bool {
    let looks_elsewhere = |template: Template| {
        !template.names().is_empty() || template.calls().iter().any(|call| !LOOKUPS.contains(&call.name))
    };
    match value {
        Value::String(text) => contains_expression(text) && Template::parse(text).is_ok_and(looks_elsewhere),
        Value::Array(items) => items.iter().any(can_be_steered),
        Value::Object(row) => row.values().any(can_be_steered),
        _ => false,
    }
}
