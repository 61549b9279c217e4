//! Field Mapper.

mod names;
mod paths;

use millrace_record::expression::{self, EvaluationError, Expression};
use millrace_record::{CompactString, FieldPath, Record, RecordError, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Aggregation, Choice, Context, Example, FieldExpression, Form, Logic, Role, SettingError, StageType,
    Transform,
};

use super::{GROWTH_LIMIT, too_large};

/// Changes the value, the name or the path of every field that meets a condition, at any depth.
///
/// The expressions see each field in turn, through `f:name()`, `f:value()` and the other `f:` functions. Values and
/// paths are mapped for the fields that hold no others. Names are mapped for maps and lists too.
#[derive(Form)]
pub struct FieldMapper {
    /// What the mapping gives for each field.
    #[setting(tab = "Map", default = "values")]
    operate_on: OperateOn,
    /// Which fields to map. Blank means all.
    #[setting(example = "${f:type() == 'STRING'}")]
    condition: Option<FieldExpression>,
    /// The field's new value, name or path.
    #[setting(example = "${str:trim(f:value())}")]
    mapping: FieldExpression,
    /// Makes one value of `fields`, the list of those that are mapped to one path. If this is blank, one field is moved
    /// as it is, and several make a list.
    #[setting(example = "${sum(fields)}", when(operate_on = "paths"))]
    aggregation: Option<Aggregation>,
    /// With no aggregation: lets fields be mapped to a path that is not already a list.
    #[setting(default = true, when(operate_on = "paths"))]
    allow_structure_change: bool,
    /// With no aggregation: adds to a list that is already at the path, instead of replacing its items.
    #[setting(when(operate_on = "paths"))]
    append_to_lists: bool,
    /// Copies each field instead of moving it.
    #[setting(when(operate_on = ["names", "paths"]))]
    keep_originals: bool,
    /// Does as Data Collector does: a renamed field goes last and overwrites any other of that name, and a field is
    /// dropped if it is mapped to its own path or cannot be placed.
    #[setting(advanced, when(operate_on = ["names", "paths"]))]
    lenient: bool,
}

#[derive(Clone, Copy, Choice)]
enum OperateOn {
    Values,
    Names,
    Paths,
}

impl StageType for FieldMapper {
    const ABOUT: About = About {
        stage_type: "field_mapper",
        label: "Field Mapper",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuWaypoints,
        streamsets: &["com_streamsets_pipeline_stage_processor_mapper_FieldMapperDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[
        Example {
            title: "Put every name in snake case",
            settings: "
operate_on: names
mapping: ${str:replace(str:toLower(f:name()), ' ', '_')}",
            input: r#"{"Order Id": 7, "Ship To": {"Post Code": "1100"}}"#,
            outputs: &[r#"{"order_id": 7, "ship_to": {"post_code": "1100"}}"#],
        },
        Example {
            title: "Trim all text",
            settings: "
condition: ${f:type() == 'STRING'}
mapping: ${str:trim(f:value())}",
            input: r#"{"item": " Rye flour ", "tags": ["new "], "quantity": 4}"#,
            outputs: &[r#"{"item": "Rye flour", "tags": ["new"], "quantity": 4}"#],
        },
        Example {
            title: "Add up the quantities, wherever they are",
            settings: "
operate_on: paths
condition: ${f:name() == 'quantity'}
mapping: /total
aggregation: ${sum(fields)}
keep_originals: true",
            input: r#"{"lines": [{"quantity": 4}, {"quantity": 2}]}"#,
            outputs: &[r#"{"lines": [{"quantity": 4}, {"quantity": 2}], "total": 6}"#],
        },
    ];

    fn translate(from: &mut Translation) {
        from.under(&["fieldMapperConfig."], |from| {
            let choices = [("FIELD_VALUES", "values"), ("FIELD_NAMES", "names"), ("FIELD_PATHS", "paths")];
            from.choice("operate_on", "operateOn", "FIELD_VALUES", &choices);
            from.text("condition", "conditionalExpression", "");
            from.text("mapping", "mappingExpression", "${f:value()}");
            from.text("aggregation", "aggregationExpression", "${fields}");
            from.flag("allow_structure_change", "structureChangeAllowed", true);
            from.flag("append_to_lists", "appendListValues", false);
            from.flag("keep_originals", "maintainOriginalPaths", false);
            from.set("lenient", true);
        });
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        Ok(Logic::Processor(Box::new(self)))
    }
}

impl Transform for FieldMapper {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        match self.operate_on {
            OperateOn::Values => self.map_values(record),
            OperateOn::Names => self.map_names(record),
            OperateOn::Paths => self.map_paths(record),
        }
    }
}

impl FieldMapper {
    fn map_values(&self, record: &mut Record) -> Result<(), RecordError> {
        let mut growth = Growth::default();
        for path in leaves(record) {
            if self.picks(record, &path)? {
                let FieldExpression(mapping) = &self.mapping;
                let value = mapping.evaluate_in(expression::Context::field(record, &path));
                let value = value.map_err(|error| failed(mapping, &path, &error))?;
                growth.add(&value)?;
                record.set(&path, value).map_err(misplaced)?;
            }
        }
        Ok(())
    }

    fn picks(&self, record: &Record, path: &FieldPath) -> Result<bool, RecordError> {
        let Some(FieldExpression(condition)) = &self.condition else { return Ok(true) };
        condition.bool_in(expression::Context::field(record, path)).map_err(|error| failed(condition, path, &error))
    }

    /// A field's new name or path, if it meets the condition.
    fn mapped_text(&self, record: &Record, path: &FieldPath) -> Result<Option<CompactString>, RecordError> {
        let FieldExpression(mapping) = &self.mapping;
        let text = self.picks(record, path)?.then(|| mapping.text_in(expression::Context::field(record, path)));
        text.transpose().map_err(|error| failed(mapping, path, &error))
    }
}

/// The bytes that have been made out of one record.
#[derive(Default)]
struct Growth(usize);

impl Growth {
    fn add(&mut self, value: &Value) -> Result<(), RecordError> {
        self.0 += value.approximate_size();
        if self.0 > GROWTH_LIMIT { Err(too_large("Mapping")) } else { Ok(()) }
    }
}

fn leaves(record: &Record) -> Vec<FieldPath> {
    let mut leaves = Vec::new();
    record.value.walk(|steps, value| leaves.extend((!value.value_type().is_container()).then(|| steps.into())));
    leaves
}

fn failed(expression: &Expression, path: &FieldPath, error: &EvaluationError) -> RecordError {
    let message = format!("Cannot evaluate {} for {path}: {error}", expression.text());
    RecordError::new("EXPRESSION_EVALUATION_FAILURE_03", message)
}

fn misplaced(fault: impl std::fmt::Display) -> RecordError {
    RecordError::new("INVALID_EVALUATED_FIELD_PATH_02", format!("{fault}."))
}
