//! A record: a header and one root value.

use compact_str::CompactString;

use crate::{FieldPath, Header, SetError, Step, Value};

#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    pub value: Value,
    pub header: Header,
    /// Kept beside the values, so that the many fields without attributes pay nothing for them.
    field_attributes: Vec<FieldAttribute>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct FieldAttribute {
    /// In listed form.
    pub path: FieldPath,
    name: CompactString,
    value: CompactString,
}

impl Record {
    pub fn new(value: impl Into<Value>) -> Self {
        Record::with_header(value.into(), Header::default())
    }

    #[inline]
    pub fn with_header(value: Value, header: Header) -> Self {
        Record { value, header, field_attributes: Vec::new() }
    }

    /// A null field is there; an absent one is not.
    #[inline]
    pub fn get(&self, path: &FieldPath) -> Option<&Value> {
        self.value.at(path.steps())
    }

    /// A field changed through this keeps its attributes.
    #[inline]
    pub fn get_mut(&mut self, path: &FieldPath) -> Option<&mut Value> {
        self.value.at_mut(path.steps())
    }

    /// Puts a new field, without attributes, and returns the one that it replaces. Only the last step is created;
    /// an index equal to a list's length appends.
    #[inline]
    pub fn set(&mut self, path: &FieldPath, value: Value) -> Result<Option<Value>, SetError> {
        let replaced = self.value.set(path, value)?;
        if replaced.is_some() {
            self.drop_attributes(path);
        }
        Ok(replaced)
    }

    /// [`Self::set`], for a caller that does not want the old value.
    #[inline(always)]
    pub fn put(&mut self, path: &FieldPath, value: Value) -> Result<(), SetError> {
        match (&mut self.value, path.steps()) {
            (Value::Map(map) | Value::ListMap(map), [Step::Key(name)]) if self.field_attributes.is_empty() => {
                map.place(name).fill(value);
                Ok(())
            }
            _ => self.set(path, value).map(drop),
        }
    }

    /// Later items of a list move up. Removing the root leaves a null.
    pub fn remove(&mut self, path: &FieldPath) -> Option<Value> {
        if !self.field_attributes.is_empty() && self.get(path).is_some() {
            self.drop_attributes(path);
            self.move_attributes_up(&self.value.listed(path));
        }
        self.value.remove(path)
    }

    /// The path of every field, the root first and each field before its children.
    pub fn paths(&self) -> Vec<FieldPath> {
        let mut paths = Vec::new();
        self.value.walk(|steps, _| paths.push(steps.into()));
        paths
    }

    /// The names and values of one field's attributes.
    pub fn field_attributes(&self, path: &FieldPath) -> impl Iterator<Item = (&str, &str)> + use<'_> {
        let listed = self.get(path).map(|_| self.value.listed(path));
        let own = self.field_attributes.iter().filter(move |attribute| Some(&attribute.path) == listed.as_ref());
        own.map(|attribute| (attribute.name.as_str(), attribute.value.as_str()))
    }

    pub fn field_attribute(&self, path: &FieldPath, name: &str) -> Option<&str> {
        self.field_attributes(path).find(|(candidate, _)| *candidate == name).map(|(_, value)| value)
    }

    /// Returns whether there is such a field.
    pub fn set_field_attribute(&mut self, path: &FieldPath, name: &str, value: impl Into<CompactString>) -> bool {
        if self.get(path).is_none() {
            return false;
        }
        let (path, value) = (self.value.listed(path), value.into());
        match self.field_attributes.iter_mut().find(|attribute| attribute.name == name && attribute.path == path) {
            Some(attribute) => attribute.value = value,
            None => self.field_attributes.push(FieldAttribute { path, name: name.into(), value }),
        }
        true
    }

    #[inline]
    pub fn has_field_attributes(&self) -> bool {
        !self.field_attributes.is_empty()
    }

    /// The attributes of a field and of all inside it, with paths that start at that field.
    pub fn attributes_within(&self, path: &FieldPath) -> Vec<FieldAttribute> {
        if self.field_attributes.is_empty() {
            return Vec::new();
        }
        let listed = self.value.listed(path);
        let relative = |attribute: &FieldAttribute| {
            let path = attribute.path.steps().strip_prefix(listed.steps())?.into();
            Some(FieldAttribute { path, ..attribute.clone() })
        };
        self.field_attributes.iter().filter_map(relative).collect()
    }

    /// Gives a field that has moved to `path` what [`Self::attributes_within`] found at its old place.
    pub fn attach(&mut self, path: &FieldPath, attributes: &[FieldAttribute]) {
        for attribute in attributes {
            let steps = [path.steps(), attribute.path.steps()].concat();
            self.set_field_attribute(&steps.as_slice().into(), &attribute.name, attribute.value.clone());
        }
    }

    /// Puts new fields, without attributes, in place of all that the record has.
    pub fn replace_root(&mut self, value: Value) {
        std::mem::replace(&mut self.value, value).discard();
        self.field_attributes.clear();
    }

    /// Takes away the attributes of all fields, each as its field's listed path, its name and its value.
    pub fn take_field_attributes(&mut self) -> Vec<(FieldPath, CompactString, CompactString)> {
        self.field_attributes.drain(..).map(|attribute| (attribute.path, attribute.name, attribute.value)).collect()
    }

    /// Puts another record's root at `path`, with the attributes of its fields.
    pub fn graft(&mut self, path: &FieldPath, other: Record) -> Result<(), SetError> {
        self.set(path, other.value)?;
        for attribute in other.field_attributes {
            let path = [self.value.listed(path).steps(), attribute.path.steps()].concat().as_slice().into();
            self.field_attributes.push(FieldAttribute { path, ..attribute });
        }
        Ok(())
    }

    /// Each is a field's listed path, a name that the field does not have yet, and a value.
    pub(crate) fn extend_field_attributes(
        &mut self,
        attributes: impl Iterator<Item = (FieldPath, CompactString, CompactString)>,
    ) {
        self.field_attributes.extend(attributes.map(|(path, name, value)| FieldAttribute { path, name, value }));
    }

    pub(crate) fn all_field_attributes(&self) -> impl Iterator<Item = (&FieldPath, &str, &str)> {
        self.field_attributes.iter().map(|FieldAttribute { path, name, value }| (path, name.as_str(), value.as_str()))
    }

    /// Roughly how many bytes the record takes, for bounding batches.
    pub fn approximate_size(&self) -> usize {
        let attributes = size_of_val(self.field_attributes.as_slice());
        size_of::<Header>() + self.header.own_size() + attributes + self.value.approximate_size()
    }

    fn drop_attributes(&mut self, path: &FieldPath) {
        if !self.field_attributes.is_empty() {
            let listed = self.value.listed(path);
            self.field_attributes.retain(|attribute| !attribute.path.starts_with(&listed));
        }
    }

    /// Lets attributes follow the items that come after one that is removed from a list.
    fn move_attributes_up(&mut self, removed: &FieldPath) {
        let Some((Step::Index(gap), list)) = removed.steps().split_last() else { return };
        for attribute in &mut self.field_attributes {
            if let Some([Step::Index(index), inner @ ..]) = attribute.path.steps().strip_prefix(list)
                && index > gap
            {
                attribute.path = [list, &[Step::Index(index - 1)], inner].concat().as_slice().into();
            }
        }
    }
}
