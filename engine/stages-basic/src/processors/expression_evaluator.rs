//! Expression Evaluator.

use millrace_record::expression::{EvaluationError, Expression};
use millrace_record::{CompactString, FieldPath, PathPattern, Record, RecordError, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Example, Form, Logic, Role, SettingError, StageType, Transform, json};

use super::matching;

/// Calculates fields and attributes with expressions.
///
/// Write an expression inside `${` and `}`; whatever stands outside is plain text. Fields are set first, then header
/// attributes, then field attributes, and each row sees the results of those before it.
///
/// A field that does not exist is added, but its parent must exist: set `/address` to `${emptyMap()}` before you set
/// `/address/city`. A path with wildcards sets only fields that exist.
///
/// A record becomes an error if an expression fails (EXPR_03), if a field cannot be set (EXPR_04), or if the field of
/// an attribute is missing (EXPR_05).
#[derive(Form)]
pub struct ExpressionEvaluator {
    /// The fields to add or overwrite.
    #[setting(tab = "Expressions", default = json!([{"field": "/processed_at", "expression": "${time:now()}"}]))]
    fields: Vec<FieldRow>,
    /// Text to store in the record's header, which later stages read with `record:attribute`.
    header_attributes: Vec<HeaderRow>,
    /// Text to attach to a field, which later stages read with `record:fieldAttribute`.
    #[setting(advanced)]
    field_attributes: Vec<FieldAttributeRow>,
}

#[derive(Form)]
struct FieldRow {
    /// The path of the field to set.
    #[setting(example = "/total")]
    field: PathPattern,
    /// Its value. Blank gives empty text.
    #[setting(example = "${record:value('/price') * record:value('/quantity')}")]
    expression: Option<Expression>,
}

#[derive(Form)]
struct HeaderRow {
    /// The name of the attribute.
    #[setting(required, example = "table")]
    attribute: String,
    /// Its value, which is stored as text.
    #[setting(example = "orders_${record:value('/region')}")]
    expression: Option<Expression>,
}

#[derive(Form)]
struct FieldAttributeRow {
    /// The path of the field that gets the attribute.
    #[setting(example = "/weight")]
    field: FieldPath,
    #[setting(flatten)]
    row: HeaderRow,
}

impl StageType for ExpressionEvaluator {
    const ABOUT: About = About {
        stage_type: "expression_evaluator",
        label: "Expression Evaluator",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuSquareFunction,
        streamsets: &["com_streamsets_pipeline_stage_processor_expression_ExpressionDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Add a total and a label",
        settings: "
fields:
  - field: /total
    expression: ${record:value('/price') * record:value('/quantity')}
  - field: /label
    expression: ${str:toUpper(record:value('/item'))} for ${record:value('/total')}",
        input: r#"{"item": "tea", "price": 4, "quantity": 3}"#,
        outputs: &[r#"{"item": "tea", "price": 4, "quantity": 3, "total": 12, "label": "TEA for 12"}"#],
    }];

    fn translate(from: &mut Translation) {
        from.table("fields", "expressionProcessorConfigs", |row| {
            // The editor's first row names the root and nothing else.
            if row.has("fieldToSet") && (row.has("expression") || row.get_text("fieldToSet", "") != "/") {
                row.text("field", "fieldToSet", "");
                row.text("expression", "expression", "");
            }
        });
        from.table("header_attributes", "headerAttributeConfigs", |row| {
            if row.has("attributeToSet") {
                row.text("attribute", "attributeToSet", "");
                row.text("expression", "headerAttributeExpression", "");
            }
        });
        from.table("field_attributes", "fieldAttributeConfigs", |row| {
            if row.has("attributeToSet") {
                row.set("field", if row.has("fieldToSet") { row.get_text("fieldToSet", "") } else { "/".to_owned() });
                row.text("attribute", "attributeToSet", "");
                row.text("expression", "fieldAttributeExpression", "");
            }
        });
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        Ok(Logic::Processor(Box::new(self)))
    }
}

impl Transform for ExpressionEvaluator {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        for row in &self.fields {
            row.set_in(record)?;
        }
        for row in &self.header_attributes {
            let text = row.text_for(record)?;
            record.header.set_attribute(&row.attribute, text);
        }
        for FieldAttributeRow { field, row } in &self.field_attributes {
            if record.get(field).is_none() {
                let message = format!("There is no field {field} to give the attribute `{}` to.", row.attribute);
                return Err(RecordError::new("EXPR_05", message));
            }
            let text = row.text_for(record)?;
            record.set_field_attribute(field, &row.attribute, text);
        }
        Ok(())
    }
}

impl FieldRow {
    fn set_in(&self, record: &mut Record) -> Result<(), RecordError> {
        let mut value = match &self.expression {
            Some(expression) => expression.evaluate(record).map_err(|error| failed(expression, &error))?,
            None => Value::from(""),
        };
        let Some(path) = self.field.as_path() else {
            return matching(&self.field, record)?.iter().try_for_each(|path| set(record, path, value.clone()));
        };
        if value.is_null() {
            value = record.get(path).map_or(Value::NULL, |old| Value::Null(old.value_type()));
        }
        set(record, path, value)
    }
}

impl HeaderRow {
    fn text_for(&self, record: &Record) -> Result<CompactString, RecordError> {
        let Some(expression) = &self.expression else { return Ok("".into()) };
        expression.evaluate_text(record).map_err(|error| failed(expression, &error))
    }
}

#[inline(always)]
fn set(record: &mut Record, path: &FieldPath, value: Value) -> Result<(), RecordError> {
    record.put(path, value).map_err(|error| RecordError::new("EXPR_04", format!("{error}.")))
}

fn failed(expression: &Expression, error: &EvaluationError) -> RecordError {
    RecordError::new("EXPR_03", format!("Cannot evaluate {}: {error}", expression.text()))
}
