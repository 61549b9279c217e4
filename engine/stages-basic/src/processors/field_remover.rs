//! Field Remover.

use std::collections::{HashMap, HashSet};

use millrace_record::{FieldPath, PathPattern, Record, RecordError, Step, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Logic, Role, SettingError, StageType, Transform};

use super::matching;

/// Removes the listed fields, or keeps only those.
///
/// A listed field that the record lacks is ignored. Keeping a field keeps all that is inside it, and the maps and lists
/// that lead to it.
///
/// A path may hold wildcards, as in `/items[*]/cost` or `/tmp_*`, or a filter, as in `/*[${f:type() == 'STRING'}]`.
#[derive(Form)]
pub struct FieldRemover {
    /// What to do with the listed fields.
    #[setting(tab = "Fields", default = "remove")]
    action: Action,
    /// The paths of the fields.
    #[setting(required, example = "/internal_note")]
    fields: Vec<PathPattern>,
    /// A listed field is removed if it is text that equals this.
    #[setting(label = "Text", example = "N/A", when(action = "remove_constant"))]
    constant: String,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Action {
    #[choice(label = "Remove the listed fields")]
    Remove,
    #[choice(label = "Keep only the listed fields")]
    Keep,
    #[choice(label = "Remove them if null")]
    RemoveNull,
    #[choice(label = "Remove them if empty text")]
    RemoveEmpty,
    #[choice(label = "Remove them if null or empty text")]
    RemoveNullEmpty,
    #[choice(label = "Remove them if a given text")]
    RemoveConstant,
}

impl StageType for FieldRemover {
    const ABOUT: About = About {
        stage_type: "field_remover",
        label: "Field Remover",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuEraser,
        streamsets: &["com_streamsets_pipeline_stage_processor_fieldfilter_FieldFilterDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[
        Example {
            title: "Keep an order's id and the code of each item",
            settings: "
action: keep
fields: [/id, '/items[*]/sku']",
            input: r#"{"id": 7, "note": "rush", "items": [{"sku": "A1", "cost": 3}, {"cost": 5}]}"#,
            outputs: &[r#"{"id": 7, "items": [{"sku": "A1"}, {}]}"#],
        },
        Example {
            title: "Drop every field that holds nothing",
            settings: "
action: remove_null_empty
fields: [/*]",
            input: r#"{"id": 7, "note": "", "coupon": null}"#,
            outputs: &[r#"{"id": 7}"#],
        },
    ];

    fn translate(from: &mut Translation) {
        from.same_choice("action", "filterOperation", "REMOVE");
        from.list("fields", "fields");
        from.text("constant", "constant", "");
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        Ok(Logic::Processor(if self.action == Action::Keep {
            Box::new(Keeper::of(self.fields))
        } else {
            Box::new(self)
        }))
    }
}

impl FieldRemover {
    fn removes(&self, value: &Value) -> bool {
        match self.action {
            Action::Remove => true,
            Action::Keep => false,
            Action::RemoveNull => value.is_null(),
            Action::RemoveEmpty => value.as_str() == Some(""),
            Action::RemoveNullEmpty => value.is_null() || value.as_str() == Some(""),
            Action::RemoveConstant => value.as_str() == Some(&self.constant),
        }
    }
}

impl Transform for FieldRemover {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        let (mut doomed, mut in_lists) = (Vec::new(), HashSet::new());
        for pattern in &self.fields {
            for path in matching(pattern, record)?.iter() {
                // Removed twice, a list's item would take its neighbour with it.
                let has_index = path.steps().iter().any(|step| matches!(step, Step::Index(_)));
                if record.get(path).is_some_and(|value| self.removes(value))
                    && (!has_index || in_lists.insert(path.clone()))
                {
                    doomed.push(path.clone());
                }
            }
        }
        remove_all(record, &doomed);
        Ok(())
    }
}

/// The last goes first, so that indexes in the record's order stay true.
pub(super) fn remove_all(record: &mut Record, paths: &[FieldPath]) {
    for path in paths.iter().rev() {
        record.remove(path);
    }
}

/// How much of a field stays.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    /// The field itself, as the way to one that is kept.
    Shell,
    Whole,
}

#[derive(Default)]
struct Kept(HashMap<Vec<Step>, Extent>);

impl Kept {
    fn add(&mut self, path: &FieldPath, extent: Extent) {
        let steps = path.steps();
        for length in 0..=steps.len() {
            let wanted = if length == steps.len() { extent } else { Extent::Shell };
            let known = self.0.entry(steps[..length].to_vec()).or_insert(wanted);
            *known = wanted.max(*known);
        }
    }
}

#[derive(Default)]
struct Keeper {
    /// What plain paths keep, which is the same for every record.
    always: Kept,
    patterns: Vec<(PathPattern, Extent)>,
}

impl Keeper {
    fn of(fields: Vec<PathPattern>) -> Self {
        let mut keeper = Self::default();
        for pattern in fields {
            if let Some(path) = pattern.as_path() {
                keeper.always.add(path, Extent::Whole);
            } else {
                keeper.patterns.extend(pattern.ancestors().into_iter().map(|ancestor| (ancestor, Extent::Shell)));
                keeper.patterns.push((pattern, Extent::Whole));
            }
        }
        keeper
    }

    fn find_unkept(&self, matched: &Kept, value: &Value, steps: &mut Vec<Step>, unkept: &mut Vec<FieldPath>) {
        match self.always.0.get(steps).max(matched.0.get(steps)) {
            Some(Extent::Whole) => {}
            None if !steps.is_empty() => unkept.push(steps.as_slice().into()),
            Some(Extent::Shell) | None => {
                for (step, child) in value.children() {
                    steps.push(step);
                    self.find_unkept(matched, child, steps, unkept);
                    steps.pop();
                }
            }
        }
    }
}

impl Transform for Keeper {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        let (mut matched, mut unkept) = (Kept::default(), Vec::new());
        for (pattern, extent) in &self.patterns {
            matching(pattern, record)?.iter().for_each(|path| matched.add(path, *extent));
        }
        self.find_unkept(&matched, &record.value, &mut Vec::new(), &mut unkept);
        remove_all(record, &unkept);
        Ok(())
    }
}
