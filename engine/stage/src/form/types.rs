//! The Rust types that a setting can have.

use std::fmt;

use millrace_model::expression::contains_expression;
use millrace_model::{ChoiceOption, Kind, Scope, codes, scalar_text, secrets};
use millrace_record::expression::{self, Expression};
use millrace_record::{FieldPath, PathPattern};

use crate::{Context, Json, SettingError};

pub trait Setting: Sized {
    fn kind() -> Kind;

    /// `kind` is this type's own, with the field's bounds. An error's `field` is relative to this setting.
    fn read(value: &Json, kind: &Kind, context: &Context) -> Result<Self, SettingError>;

    /// What a blank input reads as, if it may be blank.
    fn blank() -> Option<Self> {
        None
    }

    fn is_blank(&self) -> bool {
        false
    }
}

/// Something that a list can hold: a setting, or a form as the row of a table.
pub trait Item: Sized {
    fn list_kind() -> Kind;

    fn read_item(value: &Json, context: &Context) -> Result<Self, SettingError>;
}

/// An enum that is picked from a list.
pub trait Choice: Copy + 'static {
    /// Each variant, with its value in a document and its label.
    const OPTIONS: &'static [(Self, &'static str, &'static str)];
}

/// Data or code, on several lines.
#[derive(Debug, Clone, Default)]
pub struct LongText(pub String);

/// A credential, which never prints.
#[derive(Clone, Default)]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(…)")
    }
}

/// The column that gives each row of a table an output of its own.
#[derive(Debug, Clone)]
pub struct OutputName(pub String);

/// An expression for a folder, which can use a record and a time.
pub struct PathTemplate(pub Expression);

/// An expression about one field of a record, which can use the `f:` functions.
pub struct FieldExpression(pub Expression);

/// An expression that combines `fields`.
pub struct Aggregation(pub Expression);

fn fault(message: impl fmt::Display) -> SettingError {
    SettingError::new("", message)
}

fn literal(value: &Json) -> Result<String, SettingError> {
    scalar_text(value).ok_or_else(|| fault("This must be a single value, not a list or a map."))
}

fn compile(text: &str, scope: Scope, context: &Context) -> Result<Expression, SettingError> {
    Expression::compile(text, &context.environment, scope)
        .map_err(|error| fault(error).with_code(codes::BAD_EXPRESSION))
}

/// The text, with its expressions evaluated now.
fn evaluated(value: &Json, context: &Context) -> Result<String, SettingError> {
    match evaluated_as_is(value, context)? {
        text if text.contains(secrets::CREDENTIAL_PREFIX) => Err(misplaced_credential()),
        text => Ok(text),
    }
}

fn misplaced_credential() -> SettingError {
    fault("credential:get works only as the whole of a password, or of another secret setting.")
}

fn evaluated_as_is(value: &Json, context: &Context) -> Result<String, SettingError> {
    let text = literal(value)?;
    if !contains_expression(&text) {
        return Ok(text);
    }
    compile(&text, Scope::Start, context)?.text_in(expression::Context::start()).map(String::from).map_err(fault)
}

impl Setting for String {
    fn kind() -> Kind {
        Kind::Text
    }

    fn read(value: &Json, _: &Kind, context: &Context) -> Result<Self, SettingError> {
        evaluated(value, context)
    }

    fn blank() -> Option<Self> {
        Some(Self::new())
    }

    fn is_blank(&self) -> bool {
        self.is_empty()
    }
}

impl Setting for LongText {
    fn kind() -> Kind {
        Kind::LongText
    }

    fn read(value: &Json, _: &Kind, context: &Context) -> Result<Self, SettingError> {
        evaluated(value, context).or_else(|_| literal(value)).map(Self)
    }

    fn blank() -> Option<Self> {
        Some(Self::default())
    }

    fn is_blank(&self) -> bool {
        self.0.is_empty()
    }
}

impl Setting for Secret {
    fn kind() -> Kind {
        Kind::Secret
    }

    fn read(value: &Json, _: &Kind, context: &Context) -> Result<Self, SettingError> {
        let text = literal(value)?;
        let is_indirect = secrets::is_indirect_among(&text, &context.environment.parameters);
        let text = if is_indirect { evaluated_as_is(value, context)? } else { text };
        if let Some(name) = text.strip_prefix(secrets::CREDENTIAL_PREFIX) {
            return context.credentials.get(name).map(Self).map_err(fault);
        }
        match secrets::referenced_id(&text) {
            None if text.contains(secrets::CREDENTIAL_PREFIX) => Err(misplaced_credential()),
            Some(_) => Err(fault("This secret is kept by a hub. Run the pipeline there, or give the value itself.")),
            None => Ok(Self(text)),
        }
    }

    fn blank() -> Option<Self> {
        Some(Self::default())
    }

    fn is_blank(&self) -> bool {
        self.0.is_empty()
    }
}

impl Setting for bool {
    fn kind() -> Kind {
        Kind::Boolean
    }

    fn read(value: &Json, _: &Kind, _: &Context) -> Result<Self, SettingError> {
        value.as_bool().ok_or_else(|| fault("This must be true or false."))
    }

    fn blank() -> Option<Self> {
        Some(false)
    }
}

macro_rules! integer_settings {
    ($($integer:ty),*) => {$(
        impl Setting for $integer {
            fn kind() -> Kind {
                Kind::Integer { min: i64::try_from(Self::MIN).ok(), max: i64::try_from(Self::MAX).ok() }
            }

            fn read(value: &Json, kind: &Kind, context: &Context) -> Result<Self, SettingError> {
                Self::try_from(kind.integer(&evaluated(value, context)?).map_err(fault)?).map_err(fault)
            }
        }
    )*};
}

integer_settings!(i32, i64, u16, u32, u64, usize);

impl<C: Choice> Setting for C {
    fn kind() -> Kind {
        let option = |&(_, value, label): &(C, &str, &str)| ChoiceOption { value: value.into(), label: label.into() };
        Kind::Choice { options: C::OPTIONS.iter().map(option).collect() }
    }

    fn read(value: &Json, _: &Kind, _: &Context) -> Result<Self, SettingError> {
        let text = literal(value)?;
        let found = C::OPTIONS.iter().find(|(_, value, _)| *value == text);
        found.map(|&(choice, ..)| choice).ok_or_else(|| fault(format!("`{text}` is not a choice here.")))
    }
}

impl Setting for FieldPath {
    fn kind() -> Kind {
        Kind::FieldPath
    }

    fn read(value: &Json, _: &Kind, context: &Context) -> Result<Self, SettingError> {
        Self::parse(&evaluated(value, context)?).map_err(fault)
    }
}

impl Setting for PathPattern {
    fn kind() -> Kind {
        Kind::FieldPath
    }

    fn read(value: &Json, _: &Kind, context: &Context) -> Result<Self, SettingError> {
        // A filter such as `/*[${f:type() == 'STRING'}]` cannot be evaluated at the start: it is for each field.
        let text = evaluated(value, context).or_else(|_| literal(value))?;
        Self::compile(&text, &context.environment).map_err(fault)
    }
}

impl Setting for Expression {
    fn kind() -> Kind {
        Kind::Expression { scope: Scope::Record }
    }

    fn read(value: &Json, _: &Kind, context: &Context) -> Result<Self, SettingError> {
        compile(&literal(value)?, Scope::Record, context)
    }
}

macro_rules! scoped_expressions {
    ($($setting:ident: $scope:ident),*) => {$(
        impl Setting for $setting {
            fn kind() -> Kind {
                Kind::Expression { scope: Scope::$scope }
            }

            fn read(value: &Json, _: &Kind, context: &Context) -> Result<Self, SettingError> {
                compile(&literal(value)?, Scope::$scope, context).map(Self)
            }
        }
    )*};
}

scoped_expressions!(PathTemplate: PathTemplate, FieldExpression: Field, Aggregation: Aggregation);

impl Setting for OutputName {
    fn kind() -> Kind {
        Kind::OutputName
    }

    fn read(value: &Json, _: &Kind, _: &Context) -> Result<Self, SettingError> {
        literal(value).map(Self)
    }
}

impl<T: Setting> Setting for Option<T> {
    fn kind() -> Kind {
        T::kind()
    }

    fn read(value: &Json, kind: &Kind, context: &Context) -> Result<Self, SettingError> {
        T::read(value, kind, context).map(Some)
    }

    fn blank() -> Option<Self> {
        Some(None)
    }

    fn is_blank(&self) -> bool {
        self.as_ref().is_none_or(T::is_blank)
    }
}

impl<T: Item> Setting for Vec<T> {
    fn kind() -> Kind {
        T::list_kind()
    }

    fn read(value: &Json, _: &Kind, context: &Context) -> Result<Self, SettingError> {
        let items = value.as_array().ok_or_else(|| fault("This must be a list."))?.iter().enumerate();
        items.map(|(at, item)| T::read_item(item, context).map_err(|error| error.within(&format!("[{at}]")))).collect()
    }

    fn blank() -> Option<Self> {
        Some(Self::new())
    }

    fn is_blank(&self) -> bool {
        self.is_empty()
    }
}

impl<T: Setting> Item for T {
    fn list_kind() -> Kind {
        Kind::List { item: Box::new(T::kind()) }
    }

    fn read_item(value: &Json, context: &Context) -> Result<Self, SettingError> {
        T::read(value, &T::kind(), context)
    }
}
