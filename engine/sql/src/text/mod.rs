//! The settings that hold SQL or name a column.

mod inline;
mod template;

use millrace_stage::form::{Kind, Setting};
use millrace_stage::{Context, Json, SettingError};

pub use self::inline::{Inline, expand};
pub use self::template::{Template, Use};

/// As a user wrote it: in any case, and perhaps in quotes.
#[derive(Debug, Clone, Default)]
pub struct ColumnName(pub String);

/// An expression or a condition.
#[derive(Default)]
pub struct Sql(pub Template);

#[derive(Default)]
pub struct Query(pub Template);

impl Setting for ColumnName {
    fn kind() -> Kind {
        Kind::Column
    }

    fn read(value: &Json, kind: &Kind, context: &Context) -> Result<Self, SettingError> {
        String::read(value, kind, context).map(Self)
    }

    fn blank() -> Option<Self> {
        Some(Self::default())
    }

    fn is_blank(&self) -> bool {
        self.0.is_empty()
    }
}

macro_rules! sql_settings {
    ($($setting:ident: $is_query:literal),*) => {$(
        impl Setting for $setting {
            fn kind() -> Kind {
                Kind::Sql { is_query: $is_query }
            }

            fn read(value: &Json, _: &Kind, context: &Context) -> Result<Self, SettingError> {
                Template::read(value, context).map(Self)
            }

            fn blank() -> Option<Self> {
                Some(Self::default())
            }

            fn is_blank(&self) -> bool {
                self.0.is_blank()
            }
        }
    )*};
}

sql_settings!(Sql: false, Query: true);
