//! Field Pivoter.

use millrace_record::{CompactString, FieldPath, Record, RecordError, SetError, Step, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Logic, Output, Processor, Role, SettingError, StageType};

use super::moves::{lift, put_back};
use super::{GROWTH_LIMIT, too_large};

/// Makes a record for each item of a list, or each entry of a map.
///
/// Every new record has the header attributes of the original. A record is an error if the field is of another type
/// (LIST_PIVOT_00), if the map or list that is to hold an item or its name does not exist (LIST_PIVOT_04), or if the
/// copies of its other fields would take more than 256 MB (RECORD_TOO_LARGE).
#[derive(Form)]
pub struct FieldPivoter {
    /// The path of the list or map.
    #[setting(tab = "Pivot", required, example = "/items")]
    field: FieldPath,
    /// Copies the other fields into each new record. Otherwise the item is the whole record.
    #[setting(default = true)]
    copy_fields: bool,
    /// Where the item goes. Blank puts it at the path of the list.
    #[setting(example = "/item", when(copy_fields = true))]
    item_field: Option<FieldPath>,
    /// Leaves the list out of the new records.
    #[setting(default = true, when(copy_fields = true))]
    remove_original: bool,
    /// Where to put the key of a map's entry, or the path of a list. It needs the other fields to be copied.
    #[setting(example = "/key")]
    name_field: Option<FieldPath>,
    /// What to do with a record that lacks the field. The error is LIST_PIVOT_01.
    #[setting(label = "If the field is missing", default = "to_error")]
    on_missing: Fallback,
    /// What to do with a record whose list or map has no items. Data Collector drops it. The error is LIST_PIVOT_05.
    #[setting(label = "If it is empty", default = "pass")]
    on_empty: Fallback,
}

#[derive(Clone, Copy, Choice)]
enum Fallback {
    #[choice(label = "Make the record an error")]
    ToError,
    #[choice(label = "Pass the record on unchanged")]
    Pass,
    #[choice(label = "Drop the record")]
    Drop,
}

impl Fallback {
    fn apply(self, record: Record, output: &mut Output, error: impl FnOnce() -> RecordError) {
        match self {
            Self::ToError => output.reject(record, error()),
            Self::Pass => output.emit(record),
            Self::Drop => {}
        }
    }
}

impl StageType for FieldPivoter {
    const ABOUT: About = About {
        stage_type: "field_pivoter",
        label: "Field Pivoter",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuRows3,
        streamsets: &["com_streamsets_pipeline_stage_processor_listpivot_ListPivotDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[
        Example {
            title: "One record for each line of an order",
            settings: "
field: /lines
item_field: /line",
            input: r#"{"order": 7, "lines": [{"sku": "A-1"}, {"sku": "B-2"}]}"#,
            outputs: &[r#"
{"order": 7, "line": {"sku": "A-1"}}
{"order": 7, "line": {"sku": "B-2"}}"#],
        },
        Example {
            title: "Turn a map into rows of key and value",
            settings: "
field: /sales
name_field: /month",
            input: r#"{"shop": "Oslo", "sales": {"jan": 40, "feb": 52}}"#,
            outputs: &[r#"
{"shop": "Oslo", "sales": 40, "month": "jan"}
{"shop": "Oslo", "sales": 52, "month": "feb"}"#],
        },
    ];

    fn translate(from: &mut Translation) {
        from.text("field", "listPath", "");
        if from.flag("copy_fields", "copyFields", true) {
            from.text("item_field", "newPath", "");
            from.flag("remove_original", "replaceListField", from.version() >= 3);
        }
        if from.get_flag("saveOriginalFieldName", false) {
            from.text("name_field", "originalFieldNamePath", "");
        }
        let fallbacks = [("TO_ERROR", "to_error"), ("CONTINUE", "drop")];
        from.choice("on_missing", "onStagePreConditionFailure", "TO_ERROR", &fallbacks);
        from.set("on_empty", "drop");
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        let refuse = |code, message| Err(SettingError::new("name_field", message).with_code(code));
        if self.name_field.is_some() && !self.copy_fields {
            return refuse(
                "LIST_PIVOT_02",
                "The name is saved only beside the other fields. Copy them, or clear this.",
            );
        }
        let target = match self.copy_fields {
            true => self.item_field.as_ref().unwrap_or(&self.field).clone(),
            false => FieldPath::default(),
        };
        if self.name_field.as_ref().is_some_and(|name| target.starts_with(name)) {
            return refuse("LIST_PIVOT_03", "The name would replace the item. Choose another path.");
        }
        let list_name = self.field.to_string().into();
        Ok(Logic::Processor(Box::new(Pivoter { settings: self, target, list_name })))
    }
}

struct Pivoter {
    settings: FieldPivoter,
    target: FieldPath,
    list_name: CompactString,
}

impl Processor for Pivoter {
    fn process(&self, mut record: Record, output: &mut Output) {
        let FieldPivoter { field, on_missing, on_empty, .. } = &self.settings;
        let Some(value) = record.get(field) else {
            let error = || RecordError::new("LIST_PIVOT_01", format!("The record has no {field} to pivot."));
            return on_missing.apply(record, output, error);
        };
        if !value.value_type().is_container() {
            let message = format!("{field} is a {}. Only a list or a map can be pivoted.", value.value_type());
            return output.reject(record, RecordError::new("LIST_PIVOT_00", message));
        }
        let count = value.children().count();
        if count == 0 {
            let error = || RecordError::new("LIST_PIVOT_05", format!("{field} has no items to pivot."));
            return on_empty.apply(record, output, error);
        }
        let common = self.common_part(&mut record);
        if common.approximate_size().saturating_mul(count) > GROWTH_LIMIT {
            return output.reject(record, too_large("Pivoting"));
        }
        let items = record.get(field).into_iter().flat_map(Value::children);
        match items.map(|(step, item)| self.one(&record, &common, step, item)).collect::<Result<Vec<_>, _>>() {
            Ok(records) => records.into_iter().for_each(|record| output.emit(record)),
            Err(error) => output.reject(record, RecordError::new("LIST_PIVOT_04", format!("{error}."))),
        }
    }
}

impl Pivoter {
    /// What each new record starts as.
    fn common_part(&self, record: &mut Record) -> Record {
        let FieldPivoter { field, remove_original, .. } = &self.settings;
        if self.target.is_root() {
            return Record::with_header(Value::NULL, record.header.clone());
        }
        if !remove_original && !field.starts_with(&self.target) {
            return record.clone();
        }
        let items = lift(record, field);
        let mut common = record.clone();
        put_back(record, field, items.into());
        // In a list, removing the place that the item is to take would let it replace its neighbour.
        if *field != self.target || matches!(field.steps().last(), Some(Step::Key(_))) {
            common.remove(field);
        }
        common
    }

    fn one(&self, original: &Record, common: &Record, step: Step, item: &Value) -> Result<Record, SetError> {
        let mut record = common.clone();
        record.set(&self.target, item.clone())?;
        if original.has_field_attributes() {
            record.attach(&self.target, &original.attributes_within(&self.settings.field.child(step.clone())));
        }
        if let Some(path) = &self.settings.name_field {
            let name = if let Step::Key(key) = step { key } else { self.list_name.clone() };
            record.set(path, name.into())?;
        }
        Ok(record)
    }
}
