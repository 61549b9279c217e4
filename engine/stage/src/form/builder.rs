//! Collects the fields that `#[derive(Form)]` declares.

use millrace_model::{Condition, Field, Kind};

use super::{Form, Setting};
use crate::Json;

#[derive(Default)]
pub struct FormBuilder {
    fields: Vec<Field>,
}

impl FormBuilder {
    pub fn field<T: Setting>(&mut self, name: &str, label: &str, help: &str) -> FieldBuilder<'_> {
        let kind = T::kind();
        let first = self.fields.len();
        self.fields.push(Field {
            name: name.to_owned(),
            label: label.to_owned(),
            help: help.to_owned(),
            default: (kind == Kind::Boolean).then_some(Json::Bool(false)),
            kind,
            example: None,
            required: T::blank().is_none(),
            advanced: false,
            address: false,
            tab: None,
            when: Vec::new(),
        });
        FieldBuilder(&mut self.fields[first..])
    }

    /// Options then apply to each of the other form's fields.
    pub fn flatten<F: Form>(&mut self) -> FieldBuilder<'_> {
        let first = self.fields.len();
        F::declare(self);
        FieldBuilder(&mut self.fields[first..])
    }

    pub(super) fn finish(mut self) -> Vec<Field> {
        let mut tab = None;
        for field in &mut self.fields {
            tab = field.tab.take().or(tab);
            field.tab.clone_from(&tab);
        }
        self.fields
    }
}

/// The options of `#[setting(...)]`.
pub struct FieldBuilder<'a>(&'a mut [Field]);

impl FieldBuilder<'_> {
    /// Replaces the label that is made from the field's name.
    pub fn label(self, label: &str) -> Self {
        self.each(|field| field.label = label.to_owned())
    }

    /// Starts a tab, which the fields that follow are on too.
    pub fn tab(self, tab: &str) -> Self {
        self.each(|field| field.tab = Some(tab.to_owned()))
    }

    /// As a document would hold it. A number or a choice with a default need not be filled in.
    pub fn default(self, value: Json) -> Self {
        self.each(|field| {
            field.default = Some(value.clone());
            field.required &= !matches!(field.kind, Kind::Integer { .. } | Kind::Choice { .. });
        })
    }

    /// With `flatten`: gives one of the other form's fields a different default.
    pub fn default_of(self, (name, value): (&str, &str)) -> Self {
        self.0.iter_mut().filter(|field| field.name == name).for_each(|field| field.default = Some(value.into()));
        self
    }

    /// With `flatten`, and before `when`: keeps the other form's names apart from those of this one.
    pub fn prefixed(self, prefix: &str) -> Self {
        self.each(|field| {
            field.name.insert_str(0, prefix);
            field.when.iter_mut().for_each(|condition| condition.field.insert_str(0, prefix));
        })
    }

    pub fn example(self, example: &str) -> Self {
        self.each(|field| field.example = Some(example.to_owned()))
    }

    /// For text, lists and `Option`s, which may otherwise be blank. A required field that is not always active is an
    /// `Option`, unless it has a default.
    pub fn required(self) -> Self {
        self.each(|field| field.required = true)
    }

    pub fn advanced(self) -> Self {
        self.each(|field| field.advanced = true)
    }

    /// The field says where the stage sends its secrets.
    pub fn address(self) -> Self {
        self.each(|field| field.address = true)
    }

    pub fn min(self, bound: i64) -> Self {
        self.each(|field| {
            if let Kind::Integer { min, .. } = &mut field.kind {
                *min = Some(bound);
            }
        })
    }

    pub fn max(self, bound: i64) -> Self {
        self.each(|field| {
            if let Kind::Integer { max, .. } = &mut field.kind {
                *max = Some(bound);
            }
        })
    }

    /// `when(earlier = value)` or `when(earlier = [value, value])`: the field is active only then.
    pub fn when(self, earlier: &str, values: Json) -> Self {
        let any_of = if let Json::Array(values) = values { values } else { vec![values] };
        self.each(|field| field.when.push(Condition { field: earlier.to_owned(), any_of: any_of.clone() }))
    }

    pub(crate) fn of_kind(self, kind: Kind) -> Self {
        self.each(|field| field.kind = kind.clone())
    }

    fn each(self, change: impl FnMut(&mut Field)) -> Self {
        self.0.iter_mut().for_each(change);
        self
    }
}
