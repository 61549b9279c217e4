//! Value Replacer.

mod literal;

use std::cmp::Ordering;

use millrace_record::expression::Expression;
use millrace_record::{FieldPath, PathPattern, Record, RecordError, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Logic, Role, SettingError, StageType, Transform};

use self::literal::{Literal, order};
use super::matching;

/// Sets fields to null, fills nulls, and replaces values that pass a comparison. Fields keep their types.
///
/// The three tables are applied in that order. A value is read as the type of the field that it is for, and a record
/// whose field it does not fit is an error. Write a DATE as `2026-03-01`, a TIME as `14:30:00` and a DATETIME as
/// `2026-03-01 14:30:00.000+0000`. For values that come from an expression, use a Field Replacer.
#[derive(Form)]
pub struct ValueReplacer {
    /// Fields to set to null.
    #[setting(tab = "Replace", label = "Set to null")]
    nulls: Vec<NullRow>,
    /// Fields to fill when they are null.
    #[setting(label = "Fill nulls")]
    fills: Vec<FillRow>,
    /// Fields to replace when they pass a comparison. Text is compared character by character, and a null passes none.
    #[setting(label = "Replace by comparison")]
    comparisons: Vec<ComparisonRow>,
    /// What to do when a field to set to null or to fill is missing. An error has the code VALUE_REPLACER_01.
    #[setting(label = "If a field is missing", default = "skip")]
    if_missing: IfMissing,
    /// Reads values as Data Collector does: any text but `true` is false, a CHAR is the first character, and
    /// impossible dates roll over.
    #[setting(advanced)]
    lenient: bool,
}

#[derive(Form)]
struct NullRow {
    /// The fields' paths. Wildcards are allowed.
    #[setting(required, example = "/salary")]
    fields: Vec<PathPattern>,
    /// Which records to change. Blank means all.
    #[setting(example = "${record:value('/private')}")]
    condition: Option<Expression>,
}

#[derive(Form)]
struct FillRow {
    /// The fields' paths. Wildcards are allowed.
    #[setting(required, example = "/quantity")]
    fields: Vec<PathPattern>,
    /// What to put in place of a null.
    #[setting(example = "0")]
    new_value: String,
}

#[derive(Form)]
struct ComparisonRow {
    /// The fields' paths. Wildcards are allowed.
    #[setting(required, example = "/quantity")]
    fields: Vec<PathPattern>,
    /// Which values to replace.
    #[setting(default = "equals")]
    operator: Operator,
    /// What to compare each field with.
    #[setting(required, example = "0", when(operator = ["equals", "less_than", "greater_than"]))]
    compare_with: String,
    /// What to put in the field.
    #[setting(required, example = "1")]
    new_value: String,
}

#[derive(Clone, Copy, Choice)]
enum Operator {
    Equals,
    LessThan,
    GreaterThan,
    #[choice(label = "Any value")]
    All,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum IfMissing {
    #[choice(label = "Skip the field")]
    Skip,
    #[choice(label = "Make the record an error")]
    Error,
}

impl StageType for ValueReplacer {
    const ABOUT: About = About {
        stage_type: "value_replacer",
        label: "Value Replacer",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuReplaceAll,
        streamsets: &["com_streamsets_pipeline_stage_processor_fieldvaluereplacer_FieldValueReplacerDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Name an unknown city, and raise a negative stock to zero",
        settings: "
fills:
  - fields: [/city]
    new_value: unknown
comparisons:
  - fields: [/stock]
    operator: less_than
    compare_with: '0'
    new_value: '0'",
        input: r#"
{"city": null, "stock": -3}
{"city": "Lisbon", "stock": 12}"#,
        outputs: &[r#"
{"city": "unknown", "stock": 0}
{"city": "Lisbon", "stock": 12}"#],
    }];

    fn translate(from: &mut Translation) {
        from.table("nulls", "nullReplacerConditionalConfigs", |row| {
            if row.has("fieldsToNull") {
                row.list("fields", "fieldsToNull");
                row.text("condition", "condition", "");
            }
        });
        if from.version() < 3 && from.has("fieldsToNull") {
            let fields = from.get("fieldsToNull").cloned();
            from.set("nulls", millrace_stage::json!([{ "fields": fields }]));
        }
        from.table("fills", "fieldsToReplaceIfNull", |row| {
            if row.has("fields") {
                row.list("fields", "fields");
                row.text("new_value", "newValue", "");
            }
        });
        from.table("comparisons", "fieldsToConditionallyReplace", |row| {
            if row.has("fieldNames") {
                row.list("fields", "fieldNames");
                row.same_choice("operator", "operator", "LESS_THAN");
                row.text("compare_with", "comparisonValue", "");
                row.text("new_value", "replacementValue", "");
            }
        });
        let choices = [("CONTINUE", "skip"), ("TO_ERROR", "error")];
        from.choice("if_missing", "onStagePreConditionFailure", "TO_ERROR", &choices);
        from.set("lenient", true);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let literal = |text| Literal::new(text, &context.environment.time_zone, self.lenient);
        let fills = self.fills.into_iter().map(|row| (row.fields, literal(row.new_value))).collect();
        let comparisons = self.comparisons.into_iter().map(|row| {
            let wanted = match row.operator {
                Operator::Equals => Some(Ordering::Equal),
                Operator::LessThan => Some(Ordering::Less),
                Operator::GreaterThan => Some(Ordering::Greater),
                Operator::All => None,
            };
            let test = wanted.map(|wanted| (wanted, literal(row.compare_with)));
            Comparison { fields: row.fields, test, new_value: literal(row.new_value) }
        });
        let (nulls, comparisons, if_missing) = (self.nulls, comparisons.collect(), self.if_missing);
        Ok(Logic::Processor(Box::new(Replacer { nulls, fills, comparisons, if_missing })))
    }
}

struct Replacer {
    nulls: Vec<NullRow>,
    fills: Vec<(Vec<PathPattern>, Literal)>,
    comparisons: Vec<Comparison>,
    if_missing: IfMissing,
}

struct Comparison {
    fields: Vec<PathPattern>,
    test: Option<(Ordering, Literal)>,
    new_value: Literal,
}

impl Transform for Replacer {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        let mut missing = Vec::new();
        // Every condition sees the record as it came.
        let mut to_null = Vec::new();
        for row in &self.nulls {
            let paths = present(&row.fields, record, &mut missing)?;
            if row.applies_to(record)? {
                to_null.extend(paths);
            }
        }
        for path in &to_null {
            if let Some(field) = record.get_mut(path) {
                *field = Value::Null(field.value_type());
            }
        }
        for (fields, new_value) in &self.fills {
            for path in present(fields, record, &mut missing)? {
                if let Some(field) = record.get_mut(&path).filter(|field| field.is_null()) {
                    *field = fitted(new_value, field, &path, "VALUE_REPLACER_00")?.clone();
                }
            }
        }
        for comparison in &self.comparisons {
            comparison.apply(record)?;
        }
        if self.if_missing == IfMissing::Skip || missing.is_empty() {
            return Ok(());
        }
        let name = |path: &Option<&FieldPath>| path.map_or("any field for a wildcard".to_owned(), ToString::to_string);
        let names: Vec<_> = missing.iter().map(name).collect();
        Err(RecordError::new("VALUE_REPLACER_01", format!("The record lacks {}.", names.join(" and "))))
    }
}

impl NullRow {
    fn applies_to(&self, record: &Record) -> Result<bool, RecordError> {
        let Some(condition) = &self.condition else { return Ok(true) };
        let failed =
            |error| RecordError::new("VALUE_REPLACER_06", format!("Cannot evaluate {}: {error}", condition.text()));
        condition.evaluate_bool(record).map_err(failed)
    }
}

impl Comparison {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        for path in present(&self.fields, record, &mut Vec::new())? {
            let Some(field) = record.get_mut(&path) else { continue };
            let fit = |literal| fitted(literal, field, &path, "VALUE_REPLACER_03");
            let passes = match &self.test {
                Some((wanted, other)) => !field.is_null() && order(field, fit(other)?) == Some(*wanted),
                None => true,
            };
            if passes {
                *field = fit(&self.new_value)?.clone();
            }
        }
        Ok(())
    }
}

/// The fields that the patterns pick. Each pattern that picks none is added to `missing`, as its path if it is plain.
fn present<'p>(
    patterns: &'p [PathPattern],
    record: &Record,
    missing: &mut Vec<Option<&'p FieldPath>>,
) -> Result<Vec<FieldPath>, RecordError> {
    let mut found = Vec::new();
    for pattern in patterns {
        let before = found.len();
        let paths = matching(pattern, record).map_err(|error| RecordError { code: "VALUE_REPLACER_07", ..error })?;
        found.extend(paths.iter().filter(|path| record.get(path).is_some()).cloned());
        if found.len() == before {
            missing.push(pattern.as_path());
        }
    }
    Ok(found)
}

fn fitted<'l>(
    literal: &'l Literal,
    field: &Value,
    path: &FieldPath,
    code: &'static str,
) -> Result<&'l Value, RecordError> {
    let wanted = field.value_type();
    let misfit = || format!("`{}` cannot be read as {wanted}, which is the type of {path}.", literal.text);
    literal.as_type(wanted).ok_or_else(|| RecordError::new(code, misfit()))
}
