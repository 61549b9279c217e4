//! Mapping paths: fields are gathered by their new path, put there, and then removed from where they were.

use std::collections::{HashMap, HashSet};

use millrace_record::expression::Context;
use millrace_record::{FieldPath, Record, RecordError, Step, Value};
use millrace_stage::Aggregation;

use super::{FieldMapper, Growth, failed, leaves, misplaced};

/// The fields that go to one path.
#[derive(Default)]
struct Group {
    target: FieldPath,
    fields: Vec<Value>,
    sources: Vec<FieldPath>,
    /// The index of a field, and the name and the value of one of its attributes.
    attributes: Vec<(usize, String, String)>,
}

enum Placed {
    Replacing,
    /// In a list, after this many items.
    Appended(usize),
    Nowhere,
}

impl FieldMapper {
    pub(super) fn map_paths(&self, record: &mut Record) -> Result<(), RecordError> {
        let mut growth = Growth::default();
        let (mut groups, mut places, mut sources) = (Vec::<Group>::new(), HashMap::new(), Vec::new());
        for path in leaves(record) {
            let Some(text) = self.mapped_text(record, &path)? else { continue };
            let target = FieldPath::parse(&text).map_err(|error| misplaced(format!("Cannot move {path}: {error}")))?;
            growth.add(&text.into())?;
            let at = *places.entry(target.clone()).or_insert(groups.len());
            if at == groups.len() {
                groups.push(Group { target, ..Group::default() });
            }
            groups[at].add(record, &path);
            sources.push(path);
        }

        let mut replaced = HashSet::new();
        for group in groups {
            let placed = self.place(&group, record, &mut growth)?;
            group.restore_attributes(record, &placed);
            if matches!(placed, Placed::Replacing) && !self.lenient {
                replaced.insert(group.target);
            }
        }
        if !self.keep_originals {
            // From the last, so that removing an item of a list moves none that is still to go.
            for path in sources.iter().rev() {
                let steps = path.steps();
                if !(0..=steps.len()).any(|depth| replaced.contains(&FieldPath::from(&steps[..depth]))) {
                    record.remove(path);
                }
            }
        }
        Ok(())
    }

    fn place(&self, group: &Group, record: &mut Record, growth: &mut Growth) -> Result<Placed, RecordError> {
        let Group { target, fields, sources, .. } = group;
        let value = match (&self.aggregation, record.get_mut(target)) {
            (Some(Aggregation(aggregation)), _) => {
                let list = Value::List(fields.clone());
                let value = aggregation.evaluate_in(Context::aggregation(record, &list, sources));
                value.map_err(|error| failed(aggregation, target, &error))?
            }
            (None, Some(Value::List(items))) if self.append_to_lists => {
                let before = items.len();
                items.extend_from_slice(fields);
                return Ok(Placed::Appended(before));
            }
            (None, Some(Value::List(_))) => fields.clone().into(),
            (None, _) if self.allow_structure_change => match fields.as_slice() {
                [only] => only.clone(),
                _ => fields.clone().into(),
            },
            (None, _) if self.lenient => return Ok(Placed::Nowhere),
            (None, _) => return Err(misplaced(format!("{target} is not a list. Allow a change of structure"))),
        };
        growth.add(&value)?;
        record.set(target, value).map_err(misplaced)?;
        Ok(Placed::Replacing)
    }
}

impl Group {
    fn add(&mut self, record: &Record, path: &FieldPath) {
        let index = self.fields.len();
        self.attributes.extend(record.field_attributes(path).map(|(name, value)| (index, name.into(), value.into())));
        self.fields.extend(record.get(path).cloned());
        self.sources.push(path.clone());
    }

    /// A field that arrived unchanged keeps its attributes.
    fn restore_attributes(&self, record: &mut Record, placed: &Placed) {
        let first = match placed {
            Placed::Replacing => 0,
            Placed::Appended(before) => *before,
            Placed::Nowhere => return,
        };
        for (index, name, value) in &self.attributes {
            let candidates = [self.target.child(Step::Index(first + index)), self.target.clone()];
            if let Some(path) = candidates.iter().find(|path| record.get(path) == self.fields.get(*index)) {
                record.set_field_attribute(path, name, value.as_str());
            }
        }
    }
}
