//! Field Replacer.

use millrace_record::expression;
use millrace_record::{FieldPath, PathPattern, Record, RecordError, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Context, Example, FieldExpression, Form, Logic, Role, SettingError, StageType, Transform, json,
};

use super::{GROWTH_LIMIT, matching, too_large};

/// Replaces the values of fields with null or with a new value.
///
/// A rule picks fields by path, wildcard or filter, as in `/*[${f:value() == 'N/A'}]`. Its new value can use the old
/// one, through `f:value()`, and sees what earlier rules did.
#[derive(Form)]
pub struct FieldReplacer {
    /// The rules, applied in order.
    #[setting(tab = "Replace", default = json!([{}]))]
    rules: Vec<Rule>,
    /// What to do when a rule finds no field. An error has the code FIELD_REPLACER_00. Only a plain path can be added.
    #[setting(label = "If a field is missing", default = "skip")]
    if_missing: IfMissing,
}

#[derive(Form)]
struct Rule {
    /// The path of the fields to replace. Wildcards and filters are allowed.
    #[setting(example = "/status")]
    fields: PathPattern,
    /// Makes each field a null of the type that it has.
    set_to_null: bool,
    /// Text, or an expression, whose result gives the field its type.
    #[setting(example = "${str:toUpper(f:value())}", when(set_to_null = false))]
    new_value: Option<FieldExpression>,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum IfMissing {
    #[choice(label = "Skip the rule")]
    Skip,
    #[choice(label = "Add the field")]
    Add,
    #[choice(label = "Make the record an error")]
    Error,
}

impl StageType for FieldReplacer {
    const ABOUT: About = About {
        stage_type: "field_replacer",
        label: "Field Replacer",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuReplace,
        streamsets: &["com_streamsets_pipeline_stage_processor_fieldreplacer_FieldReplacerDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Turn N/A into null, and put every tag in capitals",
        settings: r#"
rules:
  - fields: /*[${f:type() == 'STRING' && f:value() == 'N/A'}]
    set_to_null: true
  - fields: /tags[*]
    new_value: ${str:toUpper(f:value())}"#,
        input: r#"{"city": "N/A", "item": "Rye flour", "tags": ["new", "sale"]}"#,
        outputs: &[r#"{"city": null, "item": "Rye flour", "tags": ["NEW", "SALE"]}"#],
    }];

    fn translate(from: &mut Translation) {
        from.table("rules", "conf.rules", |row| {
            if row.has("fields") {
                row.text("fields", "fields", "");
                row.flag("set_to_null", "setToNull", false);
                row.text("new_value", "replacement", "");
            }
        });
        // Before there was a choice to add a field, continuing added it.
        let on_continue = if from.version() < 2 { "add" } else { "skip" };
        let choices = [("CONTINUE", on_continue), ("ADD_FIELD", "add"), ("TO_ERROR", "error")];
        from.choice("if_missing", "conf.onStagePreConditionFailure", "CONTINUE", &choices);
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        Ok(Logic::Processor(Box::new(self)))
    }
}

impl Transform for FieldReplacer {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        let mut written = 0;
        for (at, rule) in self.rules.iter().enumerate() {
            let paths = matching(&rule.fields, record)?;
            if self.if_missing == IfMissing::Error && paths.first().is_none_or(|path| record.get(path).is_none()) {
                let wanted = paths.first().map_or_else(|| "that its pattern matches".to_owned(), ToString::to_string);
                let message = format!("Rule {} found no field {wanted}.", at + 1);
                return Err(RecordError::new("FIELD_REPLACER_00", message));
            }
            for path in paths.iter() {
                if self.if_missing == IfMissing::Add || record.get(path).is_some() {
                    let value = rule.value_for(record, path)?;
                    written += value.approximate_size();
                    if written > GROWTH_LIMIT {
                        return Err(too_large("Replacing fields in"));
                    }
                    let refused = |error| RecordError::new("FIELD_REPLACER_00", format!("{error}."));
                    record.set(path, value).map_err(refused)?;
                }
            }
        }
        Ok(())
    }
}

impl Rule {
    fn value_for(&self, record: &Record, path: &FieldPath) -> Result<Value, RecordError> {
        match &self.new_value {
            _ if self.set_to_null => Ok(record.get(path).map_or(Value::NULL, |old| Value::Null(old.value_type()))),
            Some(FieldExpression(new)) => new.evaluate_in(expression::Context::field(record, path)).map_err(|error| {
                RecordError::new("CTRCMN_0100", format!("Cannot evaluate {} for {path}: {error}", new.text()))
            }),
            None => Ok("".into()),
        }
    }
}
