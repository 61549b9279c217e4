//! Settings structs, described once.
//!
//! ```
//! use millrace_stage::{Choice, Form};
//!
//! /// Shortens text.
//! #[derive(Form)]
//! struct Shorten {
//!     /// Which end to keep.
//!     #[setting(tab = "Shorten", default = "start")]
//!     keep: End,
//!     /// How many characters to keep.
//!     #[setting(default = 10, min = 1, when(keep = ["start", "end"]))]
//!     length: u32,
//! }
//!
//! #[derive(Clone, Copy, Choice)]
//! enum End {
//!     Start,
//!     End,
//!     #[choice(value = "all", label = "Both ends")]
//!     Both,
//! }
//!
//! assert_eq!(Shorten::fields()[1].label, "Length");
//! ```
//!
//! A field's doc comment is its help, and its type, which implements [`Setting`], picks its input. The options of
//! `#[setting(...)]` are the methods of [`FieldBuilder`], and `flatten`, which takes in the fields of another form.
//! A `Vec` of forms is a table.

mod builder;
mod types;

pub use builder::{FieldBuilder, FormBuilder};
pub use millrace_model::Kind;
use millrace_model::{Field, Settings, codes};
pub use types::{Aggregation, Choice, FieldExpression, Item, LongText, OutputName, PathTemplate, Secret, Setting};

use crate::{Context, Json, SettingError};

pub trait Form: Sized {
    /// The struct's doc comment.
    const HELP: &'static str;

    fn declare(form: &mut FormBuilder);

    fn read(reader: &FormReader<'_>) -> Result<Self, SettingError>;

    fn fields() -> Vec<Field> {
        let mut form = FormBuilder::default();
        Self::declare(&mut form);
        form.finish()
    }

    /// Reads a document's settings, evaluating or compiling the expressions in them.
    fn from_settings(settings: &Settings, context: &Context) -> Result<Self, SettingError> {
        Self::read(&FormReader { fields: &Self::fields(), settings, context, prefix: "" })
    }
}

pub struct FormReader<'a> {
    fields: &'a [Field],
    settings: &'a Settings,
    context: &'a Context,
    prefix: &'a str,
}

impl FormReader<'_> {
    /// Reads a form that was flattened with [`FieldBuilder::prefixed`].
    pub fn prefixed<F: Form>(&self, prefix: &str) -> Result<F, SettingError> {
        F::read(&FormReader { prefix, ..*self })
    }

    /// An inactive field reads as its default, and an inactive table as empty, whatever the document holds.
    pub fn get<T: Setting>(&self, name: &str) -> Result<T, SettingError> {
        let name = &format!("{}{name}", self.prefix);
        let field =
            self.fields.iter().find(|field| field.name == *name).expect("the derive declares each field it reads");
        let is_active = field.is_active(self.fields, self.settings);
        // A table's default is a first row for the author to fill in, which could not be read.
        let inactive = field.default.as_ref().filter(|default| !default.is_array());
        let value = if is_active { field.value_in(self.settings) } else { inactive };
        let missing = || SettingError::new(name, format!("{} is required.", field.label)).with_code(codes::REQUIRED);
        let read = |value| T::read(value, &field.kind, self.context).map_err(|error| error.within(name));
        let setting = match value {
            Some(value) if value != "" => read(value)?,
            _ => T::blank().map_or_else(|| read(field.default.as_ref().ok_or_else(missing)?), Ok)?,
        };
        // Implicit validation cannot see that a parameter is empty.
        if is_active && field.required && setting.is_blank() { Err(missing()) } else { Ok(setting) }
    }
}

/// Reads one row of a table.
pub fn read_row<F: Form>(row: &Json, context: &Context) -> Result<F, SettingError> {
    F::from_settings(
        row.as_object().ok_or_else(|| SettingError::new("", "A row must be a map of its columns."))?,
        context,
    )
}
