//! Field Merger.

use millrace_record::{FieldPath, Record, RecordError, Step, Type, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Example, Form, Logic, Role, SettingError, StageType, Transform, json};

use super::OnFault;
use super::moves::{lift, pour, relocate};

/// Merges one map into another, or appends one list to another.
///
/// The source is removed. If the target does not exist, the source moves there. Only the top level of a map is merged.
///
/// Unless you choose otherwise, a record is an error if the source is missing (FIELD_MERGER_00) or both maps have the
/// same key (FIELD_MERGER_01). It is always an error if the two are not both maps or both lists (FIELD_MERGER_02), if
/// a source without a target is neither (FIELD_MERGER_03), or if the target's parent is missing (FIELD_MERGER_04).
#[derive(Form)]
pub struct FieldMerger {
    /// The merges, made in order.
    #[setting(tab = "Merge", default = json!([{}]))]
    merges: Vec<Row>,
    /// What to do when the record lacks a source.
    #[setting(label = "If the source is missing", default = "to_error")]
    on_missing: OnFault,
    /// Where both maps have a key, the source's value replaces the target's.
    overwrite: bool,
    /// Refuses to merge a MAP with a LIST_MAP, as Data Collector does.
    #[setting(label = "Maps must be of one type", advanced)]
    same_type: bool,
}

#[derive(Form)]
struct Row {
    /// The path of the map or list to take from.
    #[setting(required, example = "/details")]
    from: FieldPath,
    /// The path of the map or list to add to. `/` is the record itself.
    #[setting(required, example = "/customer")]
    to: FieldPath,
}

impl StageType for FieldMerger {
    const ABOUT: About = About {
        stage_type: "field_merger",
        label: "Field Merger",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuMerge,
        streamsets: &["com_streamsets_pipeline_stage_processor_fieldmerger_FieldMergerDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Lift a map into the record, and join two lists",
        settings: "
merges:
  - {from: /details, to: /}
  - {from: /new_tags, to: /tags}",
        input: r#"{"id": 7, "details": {"city": "Oslo"}, "tags": ["a"], "new_tags": ["b"]}"#,
        outputs: &[r#"{"id": 7, "tags": ["a", "b"], "city": "Oslo"}"#],
    }];

    fn translate(from: &mut Translation) {
        from.table("merges", "mergeMapping", |row| {
            row.text("from", "fromField", "");
            row.text("to", "toField", "");
        });
        from.same_choice("on_missing", "onStagePreConditionFailure", "TO_ERROR");
        from.flag("overwrite", "overwriteExisting", false);
        from.set("same_type", true);
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        if let Some(at) = self.merges.iter().position(|row| row.to.starts_with(&row.from)) {
            let message = "The target would be removed with the source. Choose one that is outside it.";
            return Err(SettingError::new(format!("merges[{at}].to"), message));
        }
        Ok(Logic::Processor(Box::new(self)))
    }
}

impl Transform for FieldMerger {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        self.merges.iter().try_for_each(|row| self.merge(record, &row.from, &row.to))
    }
}

impl FieldMerger {
    fn merge(&self, record: &mut Record, from: &FieldPath, to: &FieldPath) -> Result<(), RecordError> {
        let Some(source) = record.get(from) else {
            let absent = || RecordError::new("FIELD_MERGER_00", format!("The record has no {from} to merge."));
            return (self.on_missing == OnFault::Continue).then_some(()).ok_or_else(absent);
        };
        let (kind, target) = (source.value_type(), record.get(to));
        match target.map(Value::value_type) {
            Some(other) if !self.can_merge(kind, other) => {
                let message = format!("{from}, a {kind}, cannot be merged into {to}, a {other}.");
                return Err(RecordError::new("FIELD_MERGER_02", message));
            }
            None if !kind.is_container() => {
                let message = format!("{from} is a {kind}, not a map or a list. Use Field Renamer to move it.");
                return Err(RecordError::new("FIELD_MERGER_03", message));
            }
            _ => {}
        }
        let Some(target) = target.filter(|target| !target.is_null()) else {
            return relocate(record, from, to)
                .map_err(|error| RecordError::new("FIELD_MERGER_04", format!("{error}.")));
        };
        if let Some((source, target)) = source.as_map().zip(target.as_map()).filter(|_| !self.overwrite)
            && let Some(key) = source.keys().find(|key| target.get(key).is_some())
        {
            let message = format!("{from} and {to} both have `{key}`. Rename one, or allow overwriting.");
            return Err(RecordError::new("FIELD_MERGER_01", message));
        }
        move_contents(record, from, to);
        Ok(())
    }

    fn can_merge(&self, source: Type, target: Type) -> bool {
        match (source, target) {
            (Type::Map, Type::ListMap) | (Type::ListMap, Type::Map) => !self.same_type,
            _ => source == target && source.is_container(),
        }
    }
}

fn move_contents(record: &mut Record, from: &FieldPath, to: &FieldPath) {
    let mut attributes = record.attributes_within(from);
    attributes.retain(|attribute| !attribute.path.is_root());
    match (lift(record, from), record.get_mut(to)) {
        (Some(Value::Map(entries) | Value::ListMap(entries)), _) => {
            return pour(record, entries, &attributes, to, Some(from));
        }
        (Some(Value::List(items)), Some(Value::List(target))) => {
            for attribute in &mut attributes {
                if let [Step::Index(at), inner @ ..] = attribute.path.steps() {
                    attribute.path = [&[Step::Index(target.len() + at)], inner].concat().as_slice().into();
                }
            }
            target.extend(items);
            record.attach(to, &attributes);
        }
        // A null source has nothing to add.
        _ => {}
    }
    record.remove(from);
}
