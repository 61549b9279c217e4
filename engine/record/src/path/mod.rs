//! The address of one field, and reading and writing through it.

mod pattern;

use std::fmt;
use std::sync::Arc;

use compact_str::CompactString;
use millrace_model::path::{ListedName, PathError, Segment};
pub use pattern::PathPattern;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Value;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Step {
    Key(CompactString),
    Index(usize),
}

/// Cheap to clone. The default is the root. It is shown in listed form: `/`, `[0]`, `/a/'b c'[1]`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct FieldPath(Arc<[Step]>);

/// The path leads nowhere that a value could be put.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("Cannot set {path}, because {} {reason}", path.parent().unwrap_or_default())]
pub struct SetError {
    path: FieldPath,
    /// What is wrong with the parent.
    reason: String,
}

impl FieldPath {
    /// A `*` or `?` in a name is an ordinary character here; see [`PathPattern`].
    pub fn parse(text: &str) -> Result<FieldPath, PathError> {
        let steps = millrace_model::path::parse(text)?.into_iter().map(|segment| match segment {
            Segment::Key(name) => Ok(Step::Key(name.into())),
            Segment::Index(index) => Ok(Step::Index(index)),
            _ => Err(PathError::new(text, "One field is needed here, so give an index such as `[0]`")),
        });
        steps.collect::<Result<_, _>>().map(FieldPath)
    }

    #[inline]
    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn parent(&self) -> Option<FieldPath> {
        self.0.split_last().map(|(_, parent)| parent.into())
    }

    pub fn child(&self, step: Step) -> FieldPath {
        FieldPath(self.0.iter().cloned().chain([step]).collect())
    }

    /// Whether this is `ancestor` or lies under it.
    pub fn starts_with(&self, ancestor: &FieldPath) -> bool {
        self.0.starts_with(&ancestor.0)
    }

    /// The last key, so that an item of a list has the list's name.
    pub fn name(&self) -> Option<&str> {
        self.0.iter().rev().find_map(|step| match step {
            Step::Key(name) => Some(name.as_str()),
            Step::Index(_) => None,
        })
    }
}

impl From<&[Step]> for FieldPath {
    fn from(steps: &[Step]) -> Self {
        FieldPath(steps.into())
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_root() {
            return f.write_str("/");
        }
        self.0.iter().try_for_each(|step| match step {
            Step::Key(name) => write!(f, "/{}", ListedName(name)),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}

impl Serialize for FieldPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for FieldPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl Value {
    /// The field that these steps lead to.
    #[inline]
    pub fn at(&self, steps: &[Step]) -> Option<&Value> {
        if let (Value::Map(map) | Value::ListMap(map), [Step::Key(name)]) = (self, steps) {
            return map.get(name);
        }
        steps.iter().try_fold(self, |value, step| match (value, step) {
            (Value::Map(map) | Value::ListMap(map), Step::Key(name)) => map.get(name),
            (Value::ListMap(map), Step::Index(index)) => map.get_index(*index).map(|(_, value)| value),
            (Value::List(items), Step::Index(index)) => items.get(*index),
            _ => None,
        })
    }

    #[inline]
    pub fn at_mut(&mut self, steps: &[Step]) -> Option<&mut Value> {
        let mut value = self;
        for step in steps {
            value = match (value, step) {
                (Value::Map(map) | Value::ListMap(map), Step::Key(name)) => map.get_mut(name),
                (Value::ListMap(map), Step::Index(index)) => map.get_index_mut(*index),
                (Value::List(items), Step::Index(index)) => items.get_mut(*index),
                _ => None,
            }?;
        }
        Some(value)
    }

    /// The fields directly inside this one, each with the step that it is listed under.
    pub fn children(&self) -> impl Iterator<Item = (Step, &Value)> {
        let items = if let Value::List(items) = self { items.as_slice() } else { &[] };
        let entries = self.as_map().into_iter().flat_map(|map| map.iter());
        let keyed = entries.map(|(key, value)| (Step::Key(key.clone()), value));
        keyed.chain(items.iter().enumerate().map(|(index, item)| (Step::Index(index), item)))
    }

    /// Visits this value and every field in it, each before its children.
    pub fn walk<'a>(&'a self, mut visit: impl FnMut(&[Step], &'a Value)) {
        fn descend<'a>(value: &'a Value, steps: &mut Vec<Step>, visit: &mut impl FnMut(&[Step], &'a Value)) {
            visit(steps, value);
            for (step, child) in value.children() {
                steps.push(step);
                descend(child, steps, visit);
                steps.pop();
            }
        }
        descend(self, &mut Vec::new(), &mut visit);
    }

    pub(crate) fn set(&mut self, path: &FieldPath, value: Value) -> Result<Option<Value>, SetError> {
        let Some((last, parent)) = path.0.split_last() else {
            return Ok(Some(std::mem::replace(self, value)));
        };
        let refuse = |reason: String| SetError { path: path.clone(), reason };
        let past_end = |length: usize| refuse(format!("has a length of only {length}"));
        let slot = match (self.at_mut(parent).ok_or_else(|| refuse("does not exist. Create it first".into()))?, last) {
            (Value::Map(map) | Value::ListMap(map), Step::Key(name)) => return Ok(map.insert(name.as_str(), value)),
            (Value::List(items), Step::Index(index)) if *index == items.len() => {
                items.push(value);
                return Ok(None);
            }
            (Value::List(items), Step::Index(index)) => {
                let length = items.len();
                items.get_mut(*index).ok_or_else(|| past_end(length))?
            }
            (Value::ListMap(map), Step::Index(index)) => {
                let length = map.len();
                map.get_index_mut(*index).ok_or_else(|| past_end(length))?
            }
            (Value::Null(_), _) => return Err(refuse("is null".into())),
            (other, _) => return Err(refuse(format!("has the type {}", other.value_type()))),
        };
        Ok(Some(std::mem::replace(slot, value)))
    }

    pub(crate) fn remove(&mut self, path: &FieldPath) -> Option<Value> {
        let Some((last, parent)) = path.0.split_last() else {
            return Some(std::mem::replace(self, Value::Null(self.value_type())));
        };
        match (self.at_mut(parent)?, last) {
            (Value::Map(map) | Value::ListMap(map), Step::Key(name)) => map.remove(name),
            (Value::ListMap(map), Step::Index(index)) => map.remove_index(*index),
            (Value::List(items), Step::Index(index)) if *index < items.len() => Some(items.remove(*index)),
            _ => None,
        }
    }

    /// The path as it is listed, which names the entries of a LIST_MAP by key and never by index.
    pub(crate) fn listed(&self, path: &FieldPath) -> FieldPath {
        let key_at = |depth: usize| match (&path.0[depth], self.at(&path.0[..depth])?) {
            (Step::Index(index), Value::ListMap(map)) => Some(Step::Key(map.get_index(*index)?.0.clone())),
            _ => None,
        };
        if path.0.iter().all(|step| matches!(step, Step::Key(_))) {
            return path.clone();
        }
        FieldPath(path.0.iter().enumerate().map(|(depth, step)| key_at(depth).unwrap_or(step.clone())).collect())
    }
}
